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

static void thousand_threads(void)
{
    pthread_attr_t small;
    pthread_t thread;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    for (int i = 0; i < 1000; i++)
        CHECK(pthread_create(&thread, &small, sleep_forever, NULL) == 0);
    pthread_join(thread, NULL);
}

/* As root: writes to every descriptor of the agent, its channel among them. */
static void garble_channel(void)
{
    const int agent = (int)syscall(SYS_pidfd_open, 1, 0);

    for (int number = 3; number < 16; number++)
        dprintf((int)syscall(SYS_pidfd_getfd, agent, number, 0), "this is not a message\n");
}

SCENARIOS(SCENARIO(fork_bomb), SCENARIO(all_memory), SCENARIO(thousand_threads),
          SCENARIO(garble_channel))
