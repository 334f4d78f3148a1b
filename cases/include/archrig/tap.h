/* TAP for case authors: #include <archrig/tap.h>, which every case can do.
 *
 *     tap_plan(2);
 *     tap_ok(x == 3, "x is %d", x);
 *     tap_skip("the processor has no vector unit");
 *     return tap_done();
 *
 * Without tap_plan(), tap_done() prints the plan. Call these from one thread at a time. */
#ifndef ARCHRIG_TAP_H
#define ARCHRIG_TAP_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define TAP_PRINTF(index) __attribute__((format(printf, index, (index) + 1)))

struct tap_state {
    unsigned planned, count, failed;
};

/* Weak, so that all files of a case count together. */
/* NOLINTNEXTLINE(misc-definitions-in-headers) */
__attribute__((weak)) struct tap_state tap_state;

/* A description must stay on its line, and a '#' in it must not start a directive. */
static inline void tap_finish_line(const char *format, va_list arguments)
{
    char text[512];

    vsnprintf(text, sizeof text, format, arguments);
    for (const char *next = text; *next; next++) {
        if (*next == '#' || *next == '\\')
            putchar('\\');
        putchar(*next == '\n' ? ' ' : *next);
    }
    putchar('\n');
    fflush(stdout); /* or a fork would print it twice */
}

#define TAP_FINISH_LINE(format)             \
    do {                                    \
        va_list arguments;                  \
        va_start(arguments, format);        \
        tap_finish_line(format, arguments); \
        va_end(arguments);                  \
    } while (0)

static inline void tap_plan(unsigned count)
{
    tap_state.planned = count;
    printf("1..%u\n", count);
    fflush(stdout);
}

/* Returns `passed`. */
TAP_PRINTF(2) static inline bool tap_ok(bool passed, const char *format, ...)
{
    tap_state.failed += !passed;
    printf("%sok %u - ", passed ? "" : "not ", ++tap_state.count);
    TAP_FINISH_LINE(format);
    return passed;
}

TAP_PRINTF(1) static inline void tap_skip(const char *format, ...)
{
    printf("ok %u # SKIP ", ++tap_state.count);
    TAP_FINISH_LINE(format);
}

TAP_PRINTF(1) static inline void tap_note(const char *format, ...)
{
    fputs("# ", stdout);
    TAP_FINISH_LINE(format);
}

/* In place of a plan. */
TAP_PRINTF(1) __attribute__((noreturn)) static inline void tap_skip_all(const char *format, ...)
{
    fputs("1..0 # SKIP ", stdout);
    TAP_FINISH_LINE(format);
    exit(EXIT_SUCCESS);
}

TAP_PRINTF(1) __attribute__((noreturn)) static inline void tap_bail_out(const char *format, ...)
{
    fputs("Bail out! ", stdout);
    TAP_FINISH_LINE(format);
    exit(EXIT_FAILURE);
}

/* The exit status for main(). */
static inline int tap_done(void)
{
    if (tap_state.planned == 0 && tap_state.count == 0)
        tap_bail_out("no test ran");
    if (tap_state.planned == 0)
        tap_plan(tap_state.count);
    return tap_state.failed == 0 && tap_state.count == tap_state.planned ? EXIT_SUCCESS
                                                                         : EXIT_FAILURE;
}

#endif
