/* A 64-bit value that threads share must be _Atomic. With `volatile`, a 32-bit processor may store
 * it in two halves, and the counted clock can switch threads between them. */
#include <archrig/tap.h>
#include <pthread.h>
#include <stdint.h>
#include <time.h>

enum {
    LOOKS = 150,
    PAUSE_NS = 50000
};

#ifdef TWIN_VOLATILE
static volatile uint64_t shared;
#else
static _Atomic uint64_t shared;
#endif
static _Atomic bool is_over;

static void *write_equal_halves(void *unused)
{
    while (!is_over) {
        shared = UINT64_MAX;
        shared = 0;
    }
    return unused;
}

int main(void)
{
    unsigned torn = 0;
    pthread_t writer;

    tap_plan(1);
    if (pthread_create(&writer, NULL, write_equal_halves, NULL) != 0)
        tap_bail_out("cannot start a thread");
    for (long look = 0; look < LOOKS; look++) {
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS + look * look % 997}, NULL);
        const uint64_t value = shared;

        torn += value != 0 && value != UINT64_MAX;
    }
    is_over = true;
    pthread_join(writer, NULL);
    tap_ok(torn == 0, "%u of %d reads saw half of a store", torn, LOOKS);
    return tap_done();
}
