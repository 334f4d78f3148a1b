#include "agent/serve.h"

#include "agent/channel.h"
#include "agent/children.h"
#include "agent/health.h"
#include "agent/place.h"
#include "agent/room.h"
#include "agent/store.h"
#include "agent/system.h"
#include "agent/traces.h"
#include "agent/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/random.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

/* Without it getrandom() blocks for seconds in a guest, which has few interrupts to learn from. */
static void add_entropy(const WireHash *entropy)
{
    struct {
        int bits, size;
        WireHash data[2];
    } gift = {8 * sizeof gift.data, sizeof gift.data, {*entropy, *entropy}};
    const int pool = open("/dev/urandom", O_WRONLY | O_CLOEXEC);

    REQUIRE(pool >= 0 && ioctl(pool, RNDADDENTROPY, &gift) == 0, "seed the random pool");
    close(pool);
}

static void set_clock(uint64_t realtime_ns)
{
    const struct timespec now = {(time_t)(realtime_ns / NS_PER_SECOND),
                                 (long)(realtime_ns % NS_PER_SECOND)};

    REQUIRE(clock_settime(CLOCK_REALTIME, &now) == 0, "set the clock");
}

static void run_job(const WireJob *job)
{
    const uint64_t received_ns = monotonic_ns();

    store_fetch_files(job);
    place_files(job);
    set_clock(job->realtime_ns + (monotonic_ns() - received_ns));

    WireExit exit = watch_job(job);
    const Health health = health_check();

    exit.out_of_memory = health.out_of_memory;
    exit.guest_reusable &= !health.kernel_fault;
    wire_put_exit(channel_begin(WIRE_EXIT), &exit);
    channel_end();
    channel_flush();
    place_release();
}

/* Leaves the message unread. Others before it were meant for a job that has since ended. */
static void wait_for_job(WireMessage *message)
{
    for (channel_wait(message); message->type != WIRE_JOB; channel_wait(message))
        channel_consume(message);
}

/* Returns false, leaving the job to the next room, if this one was furnished for others. */
static bool serve_one(void)
{
    static uint8_t *description;
    WireMessage message;
    WireJob job;

    wait_for_job(&message);
    description = resize_array(description, message.payload.left, 1);
    memcpy(description, message.payload.next, message.payload.left);
    errno = EPROTO;
    REQUIRE(wire_get_job(&(WireReader){.next = description, .left = message.payload.left}, &job),
            "understand the job");
    const RoomFit fit = room_fit(&job);

    if (fit != ROOM_FIT_OTHER) {
        channel_consume(&message);
        if (fit == ROOM_FIT_BARE) {
            add_entropy(&job.entropy);
            store_fetch_trees(&job);
            room_furnish(&job);
        }
        run_job(&job);
    }
    wire_job_clear(&job);
    return fit != ROOM_FIT_OTHER;
}

RoomEnd serve_jobs(void)
{
    /* However many threads a job spins, the heartbeat goes on. */
    const struct sched_param priority = {.sched_priority = 99};
    bool sockets_left = false;

    REQUIRE(sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &priority) == 0,
            "raise the agent's priority");
    room_build();
    children_init();
    while (serve_one()) {
        sockets_left = traces_in_network();
        if (sockets_left || traces_in_room())
            break;
    }
    place_clear();
    return sockets_left ? ROOM_END_SOCKETS_LEFT : ROOM_END_USED;
}
