/* A target: everything that differs between machines. docs/targets.md describes each key. */
#pragma once

#include "base/elf.h"

typedef struct {
    unsigned elf_machine, word_size, page_size;
    bool is_big_endian, has_signed_char, has_strict_alignment;
} TargetFacts;

typedef struct {
    char *triplet;
    GStrv flags, packages;
    GStrv libraries;       /* where the host keeps the target's */
    char *guest_libraries; /* the first directory that the guest's loader searches */
    char *loader;
    char *cpu_family, *rust_target;
} TargetToolchain;

typedef struct {
    char *name; /* targets that agree in all but `arguments` share their images */
    char *arch, *triplet, *image;
    unsigned elf_machine;    /* differs from the programs' where they are 32-bit and it is not */
    unsigned compat_machine; /* of the 32-bit programs that it also runs, or 0 */
    GStrv config, arguments, single_cpu_arguments, fast_clock_arguments;
} TargetKernel;

typedef struct {
    char *program, *package, *machine, *cpu, *bus;
    char *transport; /* of virtio devices: pci or ccw */
    GStrv arguments;
    unsigned max_cpus, memory, memory_step, max_memory;
} TargetQemu;

typedef struct {
    char *name, *description, *path;
    GStrv aliases, groups;
    bool is_default;
    unsigned order;
    TargetFacts facts;
    TargetToolchain toolchain;
    TargetKernel kernel;
    TargetQemu qemu;
} Target;

/* `find_file` turns the name in an `extends` key into a path, or NULL. */
Target *target_load(const char *path, char *(*find_file)(const char *name, const char *except),
                    GError **error);
void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)

ElfAbi target_abi(const Target *target);

/* Its own programs, and those of the other word size that a 64-bit kernel also runs. */
bool target_runs(const Target *target, const ElfAbi *abi);

/* "powerpc-linux-gnu-gcc" for "gcc" */
char *target_tool(const Target *target, const char *tool);

/* Each fails with the command that installs what is missing. */
bool target_check_compiler(const Target *target, bool needs_cxx, GError **error);
bool target_check_qemu(const Target *target, GError **error);
bool target_check_program(const char *program, const char *packages, GError **error);
