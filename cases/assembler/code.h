/* Memory for generated code, and how C calls into it. */
#pragma once

#include <archrig/tap.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

typedef uintptr_t Word;
typedef Word (*Function)(Word first, Word second);

typedef struct {
    uint8_t *start; /* of the function that is being written */
    uint8_t *next, *end;
} Code;

enum {
    CODE_SIZE = 64 << 10,
    WORD_SIZE = sizeof(Word)
};

static inline Code code_new(void)
{
    uint8_t *memory = mmap(NULL, CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED)
        tap_bail_out("cannot map memory for code");
    return (Code){memory, memory, memory + CODE_SIZE};
}

static inline void code_append(Code *code, const void *bytes, size_t length)
{
    if (length > (size_t)(code->end - code->next))
        tap_bail_out("the memory for code is full");
    memcpy(code->next, bytes, length);
    code->next += length;
}

static inline void emit_32(Code *code, uint32_t value)
{
    code_append(code, &value, sizeof value);
}

#define EMIT_BYTES(code, ...) \
    code_append(code, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static inline void code_align(Code *code, Word alignment)
{
    code->next += -(Word)code->next % alignment;
}

static inline bool fits_signed(intptr_t value, unsigned bits)
{
    const int64_t limit = INT64_C(1) << (bits - 1);

    return value >= -limit && value < limit;
}

#if defined(__powerpc64__) && _CALL_ELF == 1
/* In this ABI a function pointer is the address of a descriptor, and not of code. */
typedef struct {
    const uint8_t *entry;
    Word table_of_contents, environment;
} Descriptor;

static inline const Descriptor *descriptor_of(Function function)
{
    __asm__("" : "+r"(function)); /* or GCC takes the function for unused, and drops it */
    return (const Descriptor *)function;
}

static inline Word any_function(Word first, Word second)
{
    return first + second;
}

static inline const uint8_t *function_entry(Function function)
{
    return descriptor_of(function)->entry;
}

static inline Function function_at(const uint8_t *entry)
{
    Descriptor *descriptor = malloc(sizeof *descriptor);

    *descriptor = *descriptor_of(any_function); /* shares the program's table */
    descriptor->entry = entry;
    __asm__ volatile(""
                     :
                     : "r"(descriptor)
                     : "memory"); /* GCC does not know that a call reads it */
    return (Function)descriptor;
}
#else
static inline const uint8_t *function_entry(Function function)
{
    return (const uint8_t *)function;
}

static inline Function function_at(const uint8_t *entry)
{
    return (Function)entry;
}
#endif

/* Ends one function and starts the next. */
static inline Function code_finish(Code *code)
{
    const Function function = function_at(code->start);

    /* Hardware needs this. QEMU models no caches, so it would not show the omission. */
    __builtin___clear_cache((char *)code->start, (char *)code->next);
    code_align(code, 16);
    code->start = code->next;
    return function;
}
