/* Cases that abuse their guest. */
#define _GNU_SOURCE
#include "../scenario.h"

#include <sys/mman.h>
#include <sys/syscall.h>

static void fork_bomb(void)
{
    for (;;)
        fork();
}

static void all_memory(void)
{
    for (const size_t size = 1 << 20;;) {
        void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        CHECK(block != MAP_FAILED);
        memset(block, 1, size);
    }
}

FRAME static void *sleep_forever(void *unused)
{
    pause();
    return unused;
}

static void start_thousand(void *(*run)(void *))
{
    pthread_attr_t small;
    pthread_t thread;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    for (int i = 0; i < 1000; i++)
        CHECK(pthread_create(&thread, &small, run, NULL) == 0);
    pthread_join(thread, NULL);
}

static void thousand_threads(void)
{
    start_thousand(sleep_forever);
}

/* Its calls come from two places in no short cycle, so its frames cannot be folded. */
FRAME static int descend(int depth)
{
    if (depth == 0)
        return pause();
    const int result =
        __builtin_parity((unsigned)depth) ? descend(depth - 1) + 1 : 3 * descend(depth - 1);

    STAY();
    return result;
}

static void *sleep_deeply(void *unused)
{
    descend(150);
    return unused;
}

static void deep_threads(void)
{
    start_thousand(sleep_deeply);
}

/* The failure is in the part of the log that is not kept: after its head, and before its tail. */
static void long_line(void)
{
    static char megabyte[1 << 20];
    const char *length = getenv("LINE_MEGABYTES");

    memset(megabyte, 'x', sizeof megabyte);
    puts("1..2\nok 1");
    for (long left = length ? strtol(length, NULL, 10) : 129; left > 0; left--)
        fwrite(megabyte, sizeof megabyte, 1, stdout);
    puts("\nnot ok 2 - after the line");
    fwrite(megabyte, sizeof megabyte, 1, stdout);
}

static void deep_subtests(void)
{
    for (int depth = 500; depth >= 0; depth--)
        printf("%*sok 1\n%*s1..1\n", 4 * depth, "", 4 * depth, "");
}

/* As root: writes to every descriptor of the agent, its channel among them. */
static void garble_channel(void)
{
    const int agent = (int)syscall(SYS_pidfd_open, 1, 0);

    for (int number = 3; number < 16; number++)
        dprintf((int)syscall(SYS_pidfd_getfd, agent, number, 0), "this is not a message\n");
}

SCENARIOS(SCENARIO(fork_bomb), SCENARIO(all_memory), SCENARIO(thousand_threads),
          SCENARIO(deep_threads), SCENARIO(long_line), SCENARIO(deep_subtests),
          SCENARIO(garble_channel))
