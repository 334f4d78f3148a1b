/* Counts the time that a guest really had: wall time, less what it spent waiting for a host core
 * or for archrig itself. A busy host therefore causes no timeouts. */
#pragma once

#include "guest/guest.h"

typedef struct {
    Guest *guest;
    int64_t start_us, last_read_us, excused_us;
    int64_t starved_us;
    int64_t last_starved_us; /* the backend's count; negative until the first reading */
} Stopwatch;

/* Costs no system call but the clock's, since most jobs end before the first reading. */
void stopwatch_start(Stopwatch *stopwatch, Guest *guest);

/* In seconds. Read it several times a second: a long gap is taken for archrig having been
 * suspended or blocked, and is not counted. */
double stopwatch_read(Stopwatch *stopwatch);

/* The same, with the waiting for a core left in. */
double stopwatch_wall(const Stopwatch *stopwatch);

/* Takes back what has been counted since that reading. */
void stopwatch_rewind(Stopwatch *stopwatch, double reading);
