#include "agent/schedule.h"

#include "agent/children.h"
#include "agent/system.h"

#include <sched.h>
#include <sys/mman.h>

enum {
    MOST_SWITCHES_LOG2 = 10, /* in a try of the usual length */
    LEAST_GAP_NS = 4 * NS_PER_US,
    LONG_TURN_ODDS_LOG2 = 8,
    LONG_TURN_FACTOR = 64,
    MEDDLING_FACTOR = 8, /* after that many usual lengths, a try is left to finish in peace */
    OVERDUE_FACTOR = 20,
    LEAST_OVERDUE_NS = NS_PER_SECOND / 2,
    NEWEST_THREADS = 32,
    MAX_DRAWS = 6,
};

/* It outlives the room. */
static struct {
    uint64_t usual_ns, longest_ns;
} *history;

static uint64_t random_state, mean_gap_ns, long_turn_odds, due_ns, end_ns;
static pid_t favourite;

void schedule_init(void)
{
    history =
        mmap(NULL, sizeof *history, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(history != MAP_FAILED, "map the history of tries");
}

static uint64_t random_below(uint64_t bound)
{
    return wire_next_random(&random_state) % bound;
}

void schedule_start(const WireJob *job)
{
    random_state = job->schedule_seed;
    favourite = 0;
    due_ns = end_ns = 0;
    if (job->schedule_seed == 0 || history->usual_ns == 0)
        return;
    /* Few switches find bugs that need a thread held up for long, and many find narrow windows. */
    mean_gap_ns = (history->usual_ns >> (1 + random_below(MOST_SWITCHES_LOG2))) + LEAST_GAP_NS;
    long_turn_odds = UINT64_C(4) << random_below(LONG_TURN_ODDS_LOG2);
    end_ns = monotonic_ns() + MEDDLING_FACTOR * history->usual_ns + NS_PER_SECOND / 8;
}

void schedule_finish(uint64_t elapsed_ns)
{
    if (history->usual_ns == 0)
        history->usual_ns = elapsed_ns;
    if (elapsed_ns > history->longest_ns)
        history->longest_ns = elapsed_ns;
}

uint64_t schedule_due_ns(uint64_t now_ns)
{
    if (end_ns && !due_ns) {
        const uint64_t gap_ns = 1 + random_below(2 * mean_gap_ns);
        const uint64_t long_gap_ns = gap_ns * LONG_TURN_FACTOR % (history->usual_ns + 1);

        due_ns = now_ns + (random_below(long_turn_odds) == 0 ? long_gap_ns + gap_ns : gap_ns);
    }
    return due_ns;
}

/* A thread that has chosen its own policy keeps it. */
static bool change_policy(pid_t thread, int from, int to)
{
    const struct sched_param priority = {.sched_priority = to == SCHED_OTHER ? 0 : 1};

    return sched_getscheduler(thread) == from && sched_setscheduler(thread, to, &priority) == 0;
}

/* Ids are given out in order, so this needs no listing. */
static pid_t choose_thread(pid_t newest)
{
    const pid_t span = newest - children_leader() + 1;
    const pid_t back =
        (pid_t)random_below(span > 0 && span < NEWEST_THREADS ? (uint64_t)span : NEWEST_THREADS);

    return back == NEWEST_THREADS - 1 ? children_leader() : newest - back;
}

void schedule_step(uint64_t now_ns)
{
    const pid_t last = favourite;
    const int favoured = SCHED_RR | SCHED_RESET_ON_FORK;

    if (!due_ns || now_ns < due_ns)
        return;
    due_ns = 0;
    if (favourite)
        change_policy(favourite, favoured, SCHED_OTHER);
    favourite = 0;
    if (now_ns >= end_ns) {
        end_ns = 0;
        return;
    }
    const pid_t newest = children_newest_id();

    for (unsigned draws = 0; draws < MAX_DRAWS && !favourite && newest != children_leader();
         draws++) {
        const pid_t chosen = choose_thread(newest);

        if (chosen > 1 && chosen != last && change_policy(chosen, SCHED_OTHER, favoured))
            favourite = chosen;
    }
}

bool schedule_is_overdue(uint64_t elapsed_ns)
{
    return history->longest_ns > 0 && elapsed_ns > OVERDUE_FACTOR * history->longest_ns &&
           elapsed_ns > LEAST_OVERDUE_NS;
}
