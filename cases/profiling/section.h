/* Puts a function into a section of its own, between NAME_start and NAME_end. The linker marks the
 * bounds of any section whose name is an identifier. */
#pragma once

#define IN_SECTION(name)                                        \
    extern const char name##_start[] __asm__("__start_" #name); \
    extern const char name##_end[] __asm__("__stop_" #name);    \
    __attribute__((noipa, section(#name)))
