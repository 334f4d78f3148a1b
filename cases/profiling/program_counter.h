/* The address at which a signal interrupted the program. Needs _GNU_SOURCE. */
#pragma once

#include <signal.h>
#include <stdint.h>
#include <ucontext.h>

/* `context` is the third argument of an SA_SIGINFO handler. */
static inline uintptr_t interrupted_address(const void *context)
{
#if defined(__powerpc64__)
    return ((const ucontext_t *)context)->uc_mcontext.gp_regs[32];
#elif defined(__powerpc__)
    return ((const ucontext_t *)context)->uc_mcontext.uc_regs->gregs[32];
#elif defined(__sparc__) && defined(__arch64__)
    return ((const struct sigcontext *)context)->sigc_regs.tpc; /* SPARC passes no ucontext_t */
#elif defined(__sparc__)
    return ((const uint32_t *)context)[1]; /* the saved registers start with %psr and %pc */
#elif defined(__s390x__)
    return ((const ucontext_t *)context)->uc_mcontext.psw.addr;
#elif defined(__x86_64__)
    return (uintptr_t)((const ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
#elif defined(__i386__)
    return (uintptr_t)((const ucontext_t *)context)->uc_mcontext.gregs[REG_EIP];
#else
#error "no program counter is known for this processor"
#endif
}
