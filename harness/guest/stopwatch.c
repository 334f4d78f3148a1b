#include "guest/stopwatch.h"

enum {
    LONG_GAP_US = G_USEC_PER_SEC
};

void stopwatch_start(Stopwatch *stopwatch, Guest *guest)
{
    const int64_t now_us = g_get_monotonic_time();

    *stopwatch = (Stopwatch){guest, now_us, now_us, 0, -1};
}

double stopwatch_read(Stopwatch *stopwatch)
{
    const int64_t now_us = g_get_monotonic_time();
    const int64_t starved_us = stopwatch->guest->backend->starved_us(stopwatch->guest);

    if (stopwatch->starved_at_start_us < 0)
        stopwatch->starved_at_start_us = starved_us;
    if (now_us - stopwatch->last_read_us > LONG_GAP_US)
        stopwatch->excused_us += now_us - stopwatch->last_read_us;
    stopwatch->last_read_us = now_us;
    const double starved = (double)(starved_us - stopwatch->starved_at_start_us) / G_USEC_PER_SEC;

    return MAX(stopwatch_wall(stopwatch) - MAX(starved, 0), 0);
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
