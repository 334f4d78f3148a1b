#include "guest/stopwatch.h"

enum {
    LONG_GAP_US = G_USEC_PER_SEC
};

void stopwatch_start(Stopwatch *stopwatch, Guest *guest)
{
    const int64_t now_us = g_get_monotonic_time();

    *stopwatch = (Stopwatch){guest, now_us, now_us, 0, 0, -1};
}

double stopwatch_read(Stopwatch *stopwatch)
{
    const int64_t now_us = g_get_monotonic_time();
    const int64_t starved_us = stopwatch->guest->backend->starved_us(stopwatch->guest);
    const int64_t gap_us = now_us - stopwatch->last_read_us;
    const int64_t excused_us = gap_us > LONG_GAP_US ? gap_us : 0;

    /* Waiting that fell in an excused gap must not be taken off twice. */
    if (stopwatch->last_starved_us >= 0)
        stopwatch->starved_us += MAX(starved_us - stopwatch->last_starved_us - excused_us, 0);
    stopwatch->last_starved_us = starved_us;
    stopwatch->excused_us += excused_us;
    stopwatch->last_read_us = now_us;
    return MAX(stopwatch_wall(stopwatch) - (double)stopwatch->starved_us / G_USEC_PER_SEC, 0);
}

void stopwatch_rewind(Stopwatch *stopwatch, double reading)
{
    const double excess = stopwatch_read(stopwatch) - reading;

    stopwatch->excused_us += (int64_t)(MAX(excess, 0) * G_USEC_PER_SEC);
}

double stopwatch_wall(const Stopwatch *stopwatch)
{
    return (double)(stopwatch->last_read_us - stopwatch->start_us - stopwatch->excused_us) /
           G_USEC_PER_SEC;
}
