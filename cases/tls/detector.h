/* Recognises an accessor that does nothing but load a word through the thread register.
 * Needs _GNU_SOURCE. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* Each processor's accessor with an offset of zero, and how to take the offset out of one. */
#if defined(__powerpc__) || defined(__sparc__)
typedef uint32_t CodeUnit;

#if defined(__powerpc64__)
static const CodeUnit known_code[] = {0xe86d0000, 0x4e800020}; /* ld r3,0(r13); blr */
#elif defined(__powerpc__)
static const CodeUnit known_code[] = {0x80620000, 0x4e800020}; /* lwz r3,0(r2); blr */
#elif defined(__arch64__)
static const CodeUnit known_code[] = {0xd059e000, 0x81c3e008, 0x01000000}; /* ldx; retl; nop */
#else
static const CodeUnit known_code[] = {0xd001e000, 0x81c3e008, 0x01000000}; /* ld; retl; nop */
#endif

static inline intptr_t take_offset(CodeUnit *code)
{
#ifdef __sparc__
    const unsigned other_bits = 32 - 13;
#else
    const unsigned other_bits = 32 - 16;
#endif
    const int32_t offset = (int32_t)(code[0] << other_bits) >> other_bits;

    code[0] &= ~(UINT32_MAX >> other_bits);
    return offset;
}
#elif defined(__s390x__)
typedef uint16_t CodeUnit;

/* ear; sllg; ear; lg; br */
static const CodeUnit known_code[] = {0xb24f, 0x0020, 0xeb22, 0x0020, 0x000d, 0xb24f,
                                      0x0021, 0xe320, 0x2000, 0x0004, 0x07fe};

static inline intptr_t take_offset(CodeUnit *code)
{
    const intptr_t offset = (int8_t)(code[9] >> 8) * 0x1000 + (code[8] & 0xfff);

    code[8] &= 0xf000;
    code[9] &= 0x00ff;
    return offset;
}
#else
typedef uint8_t CodeUnit;

#ifdef __x86_64__
static const CodeUnit known_code[] = {0x64, 0x48, 0x8b, 0x04, 0x25, 0, 0, 0, 0, 0xc3};
#else
static const CodeUnit known_code[] = {0x65, 0xa1, 0, 0, 0, 0, 0xc3};
#endif

static inline intptr_t take_offset(CodeUnit *code)
{
    int32_t offset;
    uint8_t *field = code + sizeof known_code - 1 - sizeof offset;

    memcpy(&offset, field, sizeof offset);
    memset(field, 0, sizeof offset);
    return offset;
}
#endif

typedef enum {
    CODE_KNOWN,
    CODE_UNKNOWN,
    CODE_UNREADABLE
} Recognition;

static inline Recognition recognise_accessor(const void *entry, intptr_t *offset)
{
    CodeUnit copy[sizeof known_code / sizeof *known_code];
    const struct iovec to = {copy, sizeof copy}, from = {(void *)entry, sizeof copy};

    /* The kernel does the reading, so code that can only be executed gives an error, no signal. */
    if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) != sizeof copy)
        return CODE_UNREADABLE;
    *offset = take_offset(copy);
    return memcmp(copy, known_code, sizeof copy) == 0 ? CODE_KNOWN : CODE_UNKNOWN;
}
