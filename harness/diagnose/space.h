/* An address space of the guest: what is mapped where, and what its memory holds. */
#pragma once

#include "diagnose/arch.h"
#include "diagnose/perf_map.h"

typedef struct {
    uint64_t start, end, offset;
    bool is_readable, is_writable, is_executable;
    char *name;     /* a path, a kind such as "[stack]", or "" */
    Module *module; /* not owned; NULL unless it is part of an ELF file */
    uint64_t bias;  /* from the module's addresses to these */
} Mapping;

struct Space {
    const Arch *arch;
    bool is_big_endian;
    GArray *mappings; /* by address */
    PerfMap *perf_map;

    bool (*read)(const Space *space, uint64_t address, void *bytes, size_t length);
    void *source; /* for `read` */
};

/* `maps` is the text of /proc/PID/maps. The caller sets `read`, and then the modules. */
Space *space_new(const Arch *arch, bool is_big_endian, const char *maps, const char *perf_map);
void space_free(Space *space);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Space, space_free)

/* Gives the module to the mapping at `index`, its first, and to those that continue it. */
void space_place_module(Space *space, guint index, Module *module);

const Mapping *space_mapping(const Space *space, uint64_t address);
bool space_is_code(const Space *space, uint64_t address);

bool space_read(const Space *space, uint64_t address, void *bytes, size_t length);

/* Numbers are in the guest's byte order. */
uint64_t space_decode(const Space *space, const void *bytes, size_t size);
bool space_number(const Space *space, uint64_t address, size_t size, uint64_t *value);
bool space_word(const Space *space, uint64_t address, uint64_t *value);

/* A 32-bit instruction; 0 if it cannot be read. */
uint32_t space_instruction(const Space *space, uint64_t address);

/* From a module's symbols or the perf map, with `start` in this space. */
Symbol space_function(const Space *space, uint64_t address);

/* "lock_a", "table+0x40", or "0x10020040" */
char *space_name_address(const Space *space, uint64_t address);
