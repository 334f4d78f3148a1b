/* Threads update the same cells with no lock. Updates may be lost, but a cell never holds a type
 * that it has not seen, or a flag for something that did not happen. */
#include "call_site.h"

#include <pthread.h>
#include <time.h>

enum {
    THREADS = 3,
    LOOKS = 100,
    PAUSE_NS = 50000,
    OFFSET = 1 << 13
};

/* The addresses of any two, ORed together, are neither's. */
static _Alignas(64) const Type types[8];
static const Object shared = {&types[0]}, own[THREADS] = {{&types[1]}, {&types[2]}, {&types[4]}};

static Word profile[OFFSET / WORD_SIZE + SITE_CELLS];
static volatile Word *const cells = profile + OFFSET / WORD_SIZE;
static Function site;
static _Atomic unsigned illegal_states, seen_many, finished;

/* Every call has `shared` or null first, and second an object of its thread's own type. */
static bool is_legal(SiteCell cell, Word state)
{
    const Word type = state & ~(Word)FLAGS;
    bool is_known = type == 0;

    if (site_value(cell, &shared, own) == &shared)
        return !(state & MANY_TYPES) && (is_known || type == (Word)shared.type);
    for (unsigned i = 0; i < THREADS; i++)
        is_known |= type == (Word)own[i].type;
    return is_known && !(state & NULL_SEEN);
}

/* The race is for the first type, so the cells are emptied again after each look. */
static void call_and_look(const Object *object)
{
    site(0, (Word)object);
    site((Word)&shared, (Word)object);
    for (SiteCell cell = 0; cell < SITE_CELLS; cell++) {
        const Word state = cells[cell];

        if (!is_legal(cell, state))
            illegal_states++;
        else if (state & MANY_TYPES)
            seen_many++;
        cells[cell] = 0;
    }
}

/* All threads but the first sleep between calls, and so break into it at any instruction. */
static void *work(void *object)
{
    if (object == own) {
        while (finished < THREADS - 1)
            call_and_look(object);
        return NULL;
    }
    for (long look = 0; look < LOOKS || seen_many == 0; look++) {
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS + look % LOOKS * 101}, NULL);
        call_and_look(object);
    }
    finished++;
    return NULL;
}

int main(void)
{
    Code code = code_new();
    pthread_t threads[THREADS];

    tap_plan(1);
    site = generate_call_site(&code, profile, OFFSET);
    for (unsigned i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, work, (void *)&own[i]) != 0)
            tap_bail_out("cannot start a thread");
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    tap_ok(illegal_states == 0, "threads met in a cell %u times, and left %u illegal states",
           seen_many, illegal_states);
    return tap_done();
}
