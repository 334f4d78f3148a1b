/* A PowerPC program can read SPR 259, but the kernel chooses what it holds. Darwin kept the thread
 * pointer there on the G5. Linux does not, so code that relies on it reads nonsense. */
#define _GNU_SOURCE
#include "thread_register.h"

#include <archrig/tap.h>

#ifdef __powerpc__
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/utsname.h>

typedef struct {
    int cpu;
    uintptr_t special, thread_pointer;
} Reading;

static void *take_reading(void *data)
{
    Reading *reading = data;
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    CPU_SET(reading->cpu, &cpus);
    if (sched_setaffinity(0, sizeof cpus, &cpus) != 0)
        tap_bail_out("cannot move to CPU %d", reading->cpu);
    __asm__ volatile("mfspr %0, 259" : "=r"(reading->special));
    reading->thread_pointer = thread_register();
    return NULL;
}

int main(void)
{
    Reading first = {.cpu = 0}, moved = {.cpu = 1}, other = {.cpu = 0};
    struct utsname system;
    pthread_t thread;

    tap_plan(3);
    take_reading(&first);
    take_reading(&moved);
    if (uname(&system) != 0 || pthread_create(&thread, NULL, take_reading, &other) != 0)
        tap_bail_out("cannot start a thread");
    pthread_join(thread, NULL);
    tap_ok(first.special != first.thread_pointer,
           "SPR 259 holds %#lx, and the thread register %#lx", (long)first.special,
           (long)first.thread_pointer);
    if (strstr(system.machine, "64")) {
        tap_ok(first.special == 0 && moved.special == 1,
               "a 64-bit kernel keeps the CPU's number there: %lu, then %lu", (long)first.special,
               (long)moved.special);
        tap_ok(other.special == first.special, "two threads on one CPU read the same");
    } else {
        tap_ok(first.special >= 0xc0000000 && moved.special == first.special,
               "a 32-bit kernel keeps an address of its own there, on either CPU");
        tap_ok(other.special != first.special, "another thread reads %#lx", (long)other.special);
    }
    return tap_done();
}
#else
int main(void)
{
    tap_skip_all("only PowerPC has SPR 259");
}
#endif
