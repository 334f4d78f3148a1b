/* Everything that is fixed when a guest boots. A guest serves only jobs whose machine is equal. */
#pragma once

#include "image/image.h"

enum {
    MACHINE_MAX_SHARES = 16,
    MACHINE_COUNTED_NS = 8 /* for each instruction, on the counted clock */
};

typedef struct {
    char *path;
    bool read_only;
} Share;

typedef struct {
    const Target *target;
    const Image *image;
    const char *cpu;       /* NULL: the target's */
    unsigned cpus, memory; /* 0: one, and the target's megabytes */
    bool counted_clock, aslr;
    const char *project; /* keeps one project's files from another's jobs */
    const Share *shares;
    size_t share_count;
    /* A sealed guest has its jobs in its initramfs, takes no input, and is never reused.
     * On the counted clock it then does exactly the same whenever it boots with the same seed. */
    bool is_sealed;
    uint64_t seed;
    const char *kernel_arguments; /* as a bundle recorded them, or NULL */
} Machine;

/* Whether the target can be that machine. */
bool machine_check(const Machine *machine, GError **error);

const char *machine_cpu(const Machine *machine);
unsigned machine_cpus(const Machine *machine);
unsigned machine_memory(const Machine *machine);

/* The megabytes of translated code that QEMU may keep. */
unsigned machine_code_cache(const Machine *machine);

char *machine_kernel_arguments(const Machine *machine);

/* The value of QEMU's -icount option for the counted clock. */
const char *machine_counted_clock(void);

char *machine_key(const Machine *machine);
