/* What inlining saves, in instructions. On the counted clock each one takes the same time, so
 * the clock counts them once a run of nops has given the scale. */
#define _GNU_SOURCE
#include "../timebase/clock.h"
#include "inline_reader.h"

#include <pthread.h>

enum {
    COPIES = 200,
    CALLS = 50,
    TRIES = 5
};

static __thread volatile Word slot;
static pthread_key_t key;

/* The least of several tries, since an interrupt adds instructions of its own. */
static double least_seconds(Function function)
{
    double least = INFINITY;

    for (unsigned try = 0; try < TRIES; try++) {
        const double start = monotonic_seconds();

        for (unsigned call = 0; call < CALLS; call++)
            function(0, 0);
        least = fmin(least, monotonic_seconds() - start);
    }
    return least;
}

static double seconds_of_copies(Code *code, void (*emit)(Code *), unsigned copies)
{
    emit_enter(code);
    for (unsigned i = 0; i < copies; i++)
        emit(code);
    emit_leave(code);
    return least_seconds(code_finish(code));
}

static void emit_inline_read(Code *code)
{
    emit_thread_load(code, thread_offset_of(&slot));
}

static Word call_getspecific(Word first, Word second)
{
    (void)first, (void)second;
    return (Word)pthread_getspecific(key);
}

static void emit_called_read(Code *code)
{
    emit_call(code, call_getspecific);
}

int main(void)
{
    Code code = code_new();

    tap_plan(2);
    if (pthread_key_create(&key, NULL) != 0)
        tap_bail_out("cannot make a key");
    const double overhead = seconds_of_copies(&code, emit_nop, 0);
    const double nop = seconds_of_copies(&code, emit_nop, COPIES) - overhead;
    const double inlined = (seconds_of_copies(&code, emit_inline_read, COPIES) - overhead) / nop;
    const double called = (seconds_of_copies(&code, emit_called_read, COPIES) - overhead) / nop;

    tap_ok(inlined > 0.9 && inlined < 4.1, "instructions for an inline read: %.0f", inlined);
    tap_ok(called > 3 * inlined, "for a call of pthread_getspecific: %.0f", called);
    return tap_done();
}
