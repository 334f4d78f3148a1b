#include "guest/stopwatch.h"

static int64_t starved_us;

static int64_t read_starved(Guest *guest)
{
    (void)guest;
    return starved_us;
}

/* As if that long had gone by since the last reading. */
static void let_pass(Stopwatch *stopwatch, int64_t seconds, int64_t starved_seconds)
{
    stopwatch->start_us -= seconds * G_USEC_PER_SEC;
    stopwatch->last_read_us -= seconds * G_USEC_PER_SEC;
    starved_us += starved_seconds * G_USEC_PER_SEC;
}

static void test_suspension_on_a_busy_host(void)
{
    Backend backend = {.starved_us = read_starved};
    Guest guest = {.backend = &backend};
    Stopwatch stopwatch;

    stopwatch_start(&stopwatch, &guest);
    stopwatch.start_us -= INT64_C(100) * G_USEC_PER_SEC;
    const double before = stopwatch_read(&stopwatch);

    let_pass(&stopwatch, 50, 45);
    g_assert_cmpfloat_with_epsilon(stopwatch_read(&stopwatch), before, 0.001);
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/stopwatch/suspension-on-a-busy-host", test_suspension_on_a_busy_host);
    return g_test_run();
}
