/* Spends three quarters of its instructions in heavy() and one in light(). The argument says how:
 * in two threads, in two processes or, with none, in turn. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef ROUNDS
#define ROUNDS 3
#endif

enum {
    UNIT = 400000
};

static volatile unsigned digest;

__attribute__((noipa)) static void heavy(unsigned steps)
{
    while (steps-- > 0)
        digest = digest * 33 + steps;
}

__attribute__((noipa)) static void light(unsigned steps)
{
    while (steps-- > 0)
        digest = digest * 33 + steps;
}

static void *run_light(void *unused)
{
    light(ROUNDS * UNIT);
    return unused;
}

static int in_threads(void)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, run_light, NULL) != 0)
        return EXIT_FAILURE;
    heavy(3 * ROUNDS * UNIT);
    return pthread_join(thread, NULL);
}

/* The parent's read must not be interrupted by the sampling. */
static int in_processes(void)
{
    int ends[2];
    char byte;

    if (pipe(ends) != 0)
        return EXIT_FAILURE;
    if (fork() == 0) {
        heavy(3 * ROUNDS * UNIT);
        _exit(write(ends[1], "x", 1) != 1);
    }
    run_light(NULL);
    return read(ends[0], &byte, 1) != 1 || wait(NULL) < 0;
}

int main(int count, char **arguments)
{
    const char *way = count > 1 ? arguments[1] : "";

    if (strcmp(way, "threads") == 0)
        return in_threads();
    if (strcmp(way, "processes") == 0)
        return in_processes();
    for (unsigned round = 0; round < ROUNDS; round++) {
        heavy(3 * UNIT);
        light(UNIT);
    }
    return EXIT_SUCCESS;
}
