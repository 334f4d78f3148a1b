/* A JIT may inline an accessor whose code it recognises. Code that is unknown, reads as zeros or
 * cannot be read at all must leave it calling the accessor, which is slower and always right. */
#define _GNU_SOURCE
#include "detector.h"
#include "inline_reader.h"

#include <pthread.h>

static __thread volatile Word slot;
static pthread_key_t key;
static Code code;

static Word call_getspecific(Word first, Word second)
{
    (void)first, (void)second;
    return (Word)pthread_getspecific(key);
}

/* `view` is where the accessor's code is read from. */
static Function compile_access(Function accessor, const void *view, Recognition *recognition)
{
    intptr_t offset;

    *recognition = recognise_accessor(view, &offset);
    emit_enter(&code);
    if (*recognition == CODE_KNOWN)
        emit_thread_load(&code, offset);
    else
        emit_call(&code, accessor);
    emit_leave(&code);
    return code_finish(&code);
}

static void *reads_own_value(void *access)
{
    slot = (Word)&slot;
    pthread_setspecific(key, (void *)slot);
    return (*(Function *)access)(0, 0) == slot ? access : NULL;
}

static void check(Function accessor, const void *view, Recognition expected, const char *claim)
{
    Recognition recognition;
    Function access = compile_access(accessor, view, &recognition);
    pthread_t thread;
    void *in_thread = NULL;

    if (pthread_create(&thread, NULL, reads_own_value, &access) == 0)
        pthread_join(thread, &in_thread);
    tap_ok(recognition == expected && reads_own_value(&access) && in_thread, "%s", claim);
}

int main(void)
{
    Code library = code_new(), blank = code_new();
    const Function accessor = generate_reader(&library, &slot);
    const uint8_t *entry = function_entry(accessor);

    tap_plan(5);
    code = code_new();
    if (pthread_key_create(&key, NULL) != 0)
        tap_bail_out("cannot make a key");
    check(accessor, entry, CODE_KNOWN, "a known accessor is inlined");
    check(call_getspecific, function_entry((Function)(void (*)(void))pthread_getspecific),
          CODE_UNKNOWN, "the C library's pthread_getspecific is unknown, and is called");
    check(accessor, blank.start, CODE_UNKNOWN, "code that reads as zeros is called");
    emit_nop(&blank);
    check(accessor, blank.start, CODE_UNKNOWN, "so is code that reads as a nop and zeros");
    if (mprotect((void *)entry, CODE_SIZE, PROT_EXEC) != 0)
        tap_bail_out("cannot make the accessor execute-only");
    check(accessor, entry, CODE_UNREADABLE, "so is code that runs and cannot be read");
    return tap_done();
}
