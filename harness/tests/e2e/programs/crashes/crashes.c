/* Crashes of many kinds. */
#include "../scenario.h"

#include <signal.h>
#include <sys/wait.h>

static int *volatile nowhere;
static void (*volatile no_function)(void);

FRAME static void store(int *where)
{
    const volatile int witness = 4242;

    *where = witness;
}

FRAME static void null_store(void)
{
    printf("1..2\nok 1 - printed and never flushed\n");
    store(nowhere);
    STAY();
}

FRAME static void null_call(void)
{
    no_function();
    STAY();
}

/* On i386 the unwind tables of this part of memmove() are wrong. */
FRAME static void null_move(void)
{
    static const char row[64];
    const volatile size_t length = 40;

    memmove(nowhere, row, length);
    STAY();
}

FRAME static unsigned descend(unsigned depth)
{
    const unsigned below = nowhere ? 0 : descend(depth + 1);

    STAY();
    return below + 1;
}

FRAME static void overflow(void)
{
    descend(0);
    STAY();
}

/* It faults on its own store, and not as it calls. */
FRAME static char descend_widely(void)
{
    volatile char room[100000];

    room[0] = 1;
    if (!nowhere)
        room[1] = descend_widely();
    return room[0];
}

FRAME static void wide_overflow(void)
{
    descend_widely();
    STAY();
}

static void *overflow_thread(void *unused)
{
    overflow();
    return unused;
}

static void overflow_in_thread(void)
{
    pthread_join(start_thread(overflow_thread, NULL), NULL);
}

FRAME static void trap(void)
{
    __builtin_trap();
}

static int status_of_crashing_child(void)
{
    int status = 0;

    if (fork() == 0)
        store(nowhere);
    wait(&status);
    return status;
}

static void child_fails_case(void)
{
    CHECK(status_of_crashing_child() == 0);
}

static void death_tests(void)
{
    for (int i = 0; i < 30; i++)
        CHECK(WTERMSIG(status_of_crashing_child()) == SIGSEGV);
}

static void raise_again(int number)
{
    raise(number);
    STAY();
}

static void through_handler(void)
{
    sigaction(SIGSEGV,
              &(struct sigaction){.sa_handler = raise_again,
                                  .sa_flags = (int)(SA_RESETHAND | SA_NODEFER)},
              NULL);
    store(nowhere);
    STAY();
}

static void coreless(void)
{
    raise(SIGUSR1);
}

SCENARIOS(SCENARIO(null_store), SCENARIO(null_call), SCENARIO(null_move), SCENARIO(overflow),
          SCENARIO(wide_overflow), SCENARIO(overflow_in_thread), SCENARIO(trap),
          SCENARIO(child_fails_case), SCENARIO(death_tests), SCENARIO(through_handler),
          SCENARIO(coreless))
