/* What a JIT needs to read a thread-local slot without a call: where the slot lies from the thread
 * register, worked out from the ABI's rules. Needs _GNU_SOURCE. */
#pragma once

#include "../assembler/assembler.h"

#include <link.h>

typedef struct {
    const char *start; /* in the calling thread */
    size_t size;
} ThreadBlock;

static inline int note_first_block(struct dl_phdr_info *module, size_t size, void *block)
{
    (void)size;
    for (const ElfW(Phdr) *header = module->dlpi_phdr;
         header < module->dlpi_phdr + module->dlpi_phnum; header++)
        if (header->p_type == PT_TLS)
            *(ThreadBlock *)block = (ThreadBlock){
                module->dlpi_tls_data, header->p_memsz + -header->p_memsz % header->p_align};
    return 1; /* the program comes first */
}

/* `slot` is one of the program's own __thread variables. */
static inline intptr_t thread_offset_of(const volatile void *slot)
{
    ThreadBlock block = {0};

    dl_iterate_phdr(note_first_block, &block);
    const intptr_t in_block = (const volatile char *)slot - block.start;

#if defined(__powerpc__) && defined(TWIN_NO_BIAS)
    return in_block;
#elif defined(__powerpc__)
    /* The block follows the thread's own data, and the register points 0x7000 bytes into it, so
     * that a signed 16-bit offset reaches more of it. */
    return in_block - 0x7000;
#else
    return in_block - (intptr_t)block.size; /* the block ends where the register points */
#endif
}

static inline Function generate_reader(Code *code, const volatile Word *slot)
{
    const intptr_t offset = thread_offset_of(slot);

    if (!offset_fits(offset))
        tap_bail_out("the slot is out of one load's reach");
    emit_thread_load(code, offset);
    emit_return(code);
    return code_finish(code);
}
