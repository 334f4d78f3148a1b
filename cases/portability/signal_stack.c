/* A handler for stack overflow runs on an alternate stack, which must hold the kernel's signal
 * frame. That frame grows with the processor's registers, so its size is asked for at run time. */
#define _GNU_SOURCE
#include <archrig/tap.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    THREAD_STACK_SIZE = 256 << 10
};

static sigjmp_buf recovery;
static volatile uintptr_t handler_frame;
static volatile bool goes_deeper = true;

static size_t signal_stack_size(void)
{
#ifdef TWIN_FIXED_SIZE
    return 4096; /* twice the MINSIGSTKSZ that x86 long had */
#else
    return (size_t)sysconf(_SC_SIGSTKSZ);
#endif
}

static void recover(int number)
{
    const char local = 0;

    handler_frame = (uintptr_t)&local;
    siglongjmp(recovery, number);
}

static int overflow(int depth)
{
    volatile char frame[512] = {(char)depth};

    return goes_deeper ? overflow(depth + 1) + frame[0] : 0;
}

static void *survive_overflow(void *unused)
{
    const size_t guard = (size_t)sysconf(_SC_PAGESIZE), size = signal_stack_size();
    char *memory =
        mmap(NULL, guard + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const stack_t stack = {.ss_sp = memory + guard, .ss_size = size};

    if (memory == MAP_FAILED || mprotect(memory, guard, PROT_NONE) != 0)
        tap_bail_out("cannot map a stack");
    if (!tap_ok(sigaltstack(&stack, NULL) == 0, "the kernel takes a stack of %zu bytes", size))
        return unused;
    if (sigsetjmp(recovery, true) == 0)
        overflow(0);
    tap_ok(handler_frame - (uintptr_t)stack.ss_sp < size,
           "an overflow is handled there, %lu bytes from its top",
           (unsigned long)((uintptr_t)stack.ss_sp + size - handler_frame));
    return unused;
}

int main(void)
{
    const struct sigaction action = {.sa_handler = recover, .sa_flags = SA_ONSTACK};
    pthread_attr_t small_stack;
    pthread_t thread;

    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, THREAD_STACK_SIZE);
    if (sigaction(SIGSEGV, &action, NULL) != 0 ||
        pthread_create(&thread, &small_stack, survive_overflow, NULL) != 0)
        tap_bail_out("cannot start a thread");
    pthread_join(thread, NULL);
    return tap_done();
}
