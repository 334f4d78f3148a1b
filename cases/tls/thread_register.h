/* Reads the register that each processor's ABI points at a thread's own storage. */
#pragma once

#include <stdint.h>

static inline uintptr_t thread_register(void)
{
    uintptr_t value;

#if defined(__powerpc64__)
    __asm__ volatile("mr %0, 13" : "=r"(value));
#elif defined(__powerpc__)
    __asm__ volatile("mr %0, 2" : "=r"(value));
#elif defined(__sparc__)
    __asm__ volatile("mov %%g7, %0" : "=r"(value));
#elif defined(__s390x__)
    __asm__ volatile("ear %0, %%a0; sllg %0, %0, 32; ear %0, %%a1" : "=d"(value));
#elif defined(__x86_64__)
    __asm__ volatile("mov %%fs:0, %0" : "=r"(value)); /* the block starts with its own address */
#elif defined(__i386__)
    __asm__ volatile("mov %%gs:0, %0" : "=r"(value));
#else
#error "no thread register is known for this processor"
#endif
    return value;
}
