/* Stacks of many shapes, each ending in a wait that nothing ends. */
#define _GNU_SOURCE
#include "../scenario.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/time.h>
#include <sys/wait.h>

FRAME static void stop_here(void)
{
    pause();
    STAY();
}

FRAME static int compare(const void *left, const void *right)
{
    stop_here();
    return left != right;
}

FRAME static void through_libc(void)
{
    int numbers[] = {2, 1};

    qsort(numbers, 2, sizeof *numbers, compare);
    STAY();
}

FRAME static void through_plugin(void)
{
    void (*call_back)(void (*)(void)) =
        (void (*)(void (*)(void)))dlsym(dlopen("libplugin.so", RTLD_NOW), "call_back");

    CHECK(call_back);
    call_back(stop_here);
    STAY();
}

FRAME static void on_alarm(int number)
{
    (void)number;
    stop_here();
    STAY();
}

FRAME static void on_alarm_with_info(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    stop_here();
    STAY();
}

static volatile int never;

FRAME static void interrupted_leaf(void)
{
    while (!never)
        continue;
}

FRAME static void await_alarm(const struct sigaction *action)
{
    CHECK(sigaction(SIGVTALRM, action, NULL) == 0);
    CHECK(setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 50000}, NULL) == 0);
    interrupted_leaf();
    STAY();
}

FRAME static void through_signal(void)
{
    await_alarm(&(struct sigaction){.sa_handler = on_alarm});
    STAY();
}

FRAME static void through_alternate_stack(void)
{
    static char stack[1 << 18];

    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    await_alarm(&(struct sigaction){.sa_sigaction = on_alarm_with_info,
                                    .sa_flags = SA_SIGINFO | SA_ONSTACK});
    STAY();
}

static inline __attribute__((always_inline)) void inner_inline(void)
{
    stop_here();
    STAY();
}

static inline __attribute__((always_inline)) void outer_inline(void)
{
    inner_inline();
    STAY();
}

FRAME static void inlined(void)
{
    outer_inline();
}

static void odd(unsigned depth);

FRAME static void even(unsigned depth)
{
    if (depth == 0)
        stop_here();
    else
        odd(depth - 1);
    STAY();
}

FRAME static void odd(unsigned depth)
{
    even(depth - 1);
    STAY();
}

FRAME static void recursion(void)
{
    even(2000);
    STAY();
}

FRAME static void *idle_worker(void *data)
{
    stop_here();
    return data;
}

FRAME static void many_threads(void)
{
    for (int i = 0; i < 20; i++)
        start_thread(idle_worker, NULL);
    stop_here();
    STAY();
}

/* Calls its first argument, from a frame of the usual shape. */
#if defined(__x86_64__)
static const uint8_t trampoline[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
#elif defined(__i386__)
static const uint8_t trampoline[] = {0x55, 0x89, 0xe5, 0x83, 0xec, 0x08,
                                     0xff, 0x55, 0x08, 0xc9, 0xc3};
#elif defined(__powerpc64__) && _CALL_ELF == 2
static const uint32_t trampoline[] = {0x7c0802a6, 0xf8010010, 0xf821ff81, 0x7c6c1b78,
                                      0x7d8903a6, 0x4e800421, 0x7fe00008};
#elif defined(__powerpc64__)
static const uint32_t trampoline[] = {0x7c0802a6, 0xf8010010, 0xf821ff81, 0xe8430008,
                                      0xe8030000, 0x7c0903a6, 0x4e800421, 0x7fe00008};
#elif defined(__powerpc__)
static const uint32_t trampoline[] = {0x7c0802a6, 0x90010004, 0x9421fff0,
                                      0x7c6903a6, 0x4e800421, 0x7fe00008};
#elif defined(__sparc__)
static const uint32_t trampoline[] = {0x9de3bf40, 0x9fc60000, 0x01000000, 0x81c7e008, 0x81e80000};
#elif defined(__s390x__)
static const uint8_t trampoline[] = {0xeb, 0xef, 0xf0, 0x70, 0x00, 0x24, 0xa7,
                                     0xfb, 0xff, 0x60, 0x0d, 0xe2, 0x00, 0x00};
#endif

FRAME static void run_generated(const char *name)
{
    void *code = mmap(NULL, sizeof trampoline, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void *entry = code;
    char path[64];

    CHECK(code != MAP_FAILED);
    memcpy(code, trampoline, sizeof trampoline);
    __builtin___clear_cache(code, (char *)code + sizeof trampoline);
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = name ? fopen(path, "w") : NULL;

    if (map) {
        fprintf(map, "%lx %zx %s\n", (unsigned long)code, sizeof trampoline, name);
        fclose(map);
    }
#if defined(__powerpc64__) && _CALL_ELF != 2
    void *volatile descriptor[3] = {code};

    entry = (void *)descriptor;
#endif
    ((void (*)(void (*)(void)))entry)(stop_here);
    STAY();
}

FRAME static void through_named_jit(void)
{
    run_generated("JIT::compiled method");
    STAY();
}

FRAME static void through_unnamed_jit(void)
{
    run_generated(NULL);
    STAY();
}

FRAME static void traced_child(void)
{
    const pid_t child = fork();

    if (child == 0) {
        CHECK(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
        stop_here();
    }
    waitpid(child, NULL, 0);
    STAY();
}

SCENARIOS(SCENARIO(through_libc), SCENARIO(through_plugin), SCENARIO(through_signal),
          SCENARIO(through_alternate_stack), SCENARIO(inlined), SCENARIO(recursion),
          SCENARIO(many_threads), SCENARIO(through_named_jit), SCENARIO(through_unnamed_jit),
          SCENARIO(traced_child))
