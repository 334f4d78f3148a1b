/* What an ELF file's headers say about running it. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    uint16_t machine; /* EM_..., with SPARC v8+ as EM_SPARC */
    unsigned word_size;
    bool is_big_endian;
} ElfAbi;

typedef struct {
    ElfAbi abi;
    bool is_loadable; /* a program or a shared library */
    bool calls_dlopen;
    char *interpreter, *rpath, *runpath; /* each may be NULL */
    GPtrArray *needed;
} ElfInfo;

bool elf_has_magic(const char *path);

ElfInfo *elf_info_read(const char *path, GError **error);
void elf_info_free(ElfInfo *info);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfInfo, elf_info_free)

bool elf_abi_equal(const ElfAbi *left, const ElfAbi *right);

/* "32-bit big-endian PowerPC" */
char *elf_abi_describe(const ElfAbi *abi);
