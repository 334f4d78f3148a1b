#include "agent/streams.h"

#include "agent/channel.h"
#include "agent/system.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FIRST_BATCH_NS = 20 * NS_PER_MS,
    LONGEST_BATCH_NS = 4 * NS_PER_MS,
    SHORTEST_BATCH_NS = LONGEST_BATCH_NS / 16,
    FIRST_INPUT_CHECK_NS = NS_PER_MS / 2,
};

typedef struct {
    int job_ends[3], our_ends[3];
    int null_device;
    bool is_terminal;
    uint64_t batch_ns, quiet_until_ns;

    uint8_t input[WIRE_CHUNK];
    size_t input_length, input_written;
    uint32_t input_accepted;
    uint64_t input_check_ns, input_check_gap_ns;
} Streams;

static Streams streams = {.null_device = -1};

static void close_end(int *end)
{
    if (*end >= 0)
        close(*end);
    *end = -1;
}

static void open_pipe(const WireJob *job, int index)
{
    const bool job_reads = index == STDIN_FILENO;
    int ends[2];

    /* The owner matters to a job that opens /dev/stdout. */
    REQUIRE(pipe2(ends, O_CLOEXEC) == 0 && fchown(ends[0], job->uid, job->gid) == 0 &&
                fcntl(ends[job_reads], F_SETFL, O_NONBLOCK) == 0,
            "make a pipe");
    fcntl(ends[0], F_SETPIPE_SZ, WIRE_CHUNK);
    streams.job_ends[index] = ends[!job_reads];
    streams.our_ends[index] = ends[job_reads];
}

static void open_terminal(const WireJob *job)
{
    int master, slave;

    REQUIRE(openpty(&master, &slave, NULL, NULL, NULL) == 0 &&
                fchown(slave, job->uid, job->gid) == 0 && fcntl(master, F_SETFL, O_NONBLOCK) == 0,
            "make a terminal");
    for (int index = 0; index < 2; index++) {
        streams.job_ends[index] = fcntl(slave, F_DUPFD_CLOEXEC, 0);
        streams.our_ends[index] = fcntl(master, F_DUPFD_CLOEXEC, 0);
    }
    close(master);
    close(slave);
    streams_resize(job->rows, job->columns);
}

void streams_open(const WireJob *job)
{
    if (streams.null_device < 0)
        streams.null_device = open("/dev/null", O_RDONLY | O_CLOEXEC);
    for (int index = 0; index < 3; index++)
        streams.job_ends[index] = streams.our_ends[index] = -1;
    streams.input_length = streams.input_written = 0;
    streams.input_accepted = 0;
    streams.is_terminal = job->flags & WIRE_JOB_TERMINAL;
    streams.batch_ns = LONGEST_BATCH_NS;
    streams.quiet_until_ns = streams.is_terminal ? 0 : monotonic_ns() + FIRST_BATCH_NS;
    if (streams.is_terminal) {
        open_terminal(job);
        return;
    }
    if (job->flags & WIRE_JOB_INPUT)
        open_pipe(job, STDIN_FILENO);
    open_pipe(job, STDOUT_FILENO);
    if (!(job->flags & WIRE_JOB_MERGE_STDERR))
        open_pipe(job, STDERR_FILENO);
}

void streams_close(void)
{
    for (int index = 0; index < 3; index++) {
        close_end(&streams.job_ends[index]);
        close_end(&streams.our_ends[index]);
    }
}

void streams_for_command(bool is_main, int ends[3])
{
    ends[2] = streams.job_ends[2] >= 0 ? streams.job_ends[2] : streams.job_ends[1];
    ends[1] = is_main ? streams.job_ends[1] : ends[2];
    ends[0] = is_main && streams.job_ends[0] >= 0 ? streams.job_ends[0] : streams.null_device;
}

void streams_hand_over(void)
{
    /* Our copy of the job's stdin stays, to count what it has not read. */
    close_end(&streams.job_ends[STDOUT_FILENO]);
    close_end(&streams.job_ends[STDERR_FILENO]);
}

static size_t forward_output(int index)
{
    static uint8_t batch[WIRE_CHUNK];
    const ssize_t length = read(streams.our_ends[index], batch, sizeof batch);

    if (length == 0 || (length < 0 && errno != EAGAIN))
        close_end(&streams.our_ends[index]);
    if (length <= 0)
        return 0;
    WireWriter *message = channel_begin(WIRE_OUTPUT);

    wire_put_u32(message, index == STDOUT_FILENO ? WIRE_STDOUT : WIRE_STDERR);
    wire_put_bytes(message, batch, (size_t)length);
    channel_end();
    return (size_t)length;
}

void streams_drain(void)
{
    /* Bounded, since a job that still runs on another CPU could keep the pipe full. */
    for (int index = STDOUT_FILENO; index <= STDERR_FILENO; index++)
        for (int turn = 0; turn < 64 && streams.our_ends[index] >= 0; turn++)
            if (forward_output(index) < (streams.is_terminal ? 1 : WIRE_CHUNK / 2))
                break;
}

static uint32_t unread_input(void)
{
    int in_pipe = 0;

    if (streams.input_length > 0 && !streams.is_terminal)
        ioctl(streams.job_ends[STDIN_FILENO], FIONREAD, &in_pipe);
    return (uint32_t)(streams.input_length - streams.input_written + (size_t)in_pipe);
}

uint32_t streams_input_read(void)
{
    return streams.input_accepted - unread_input();
}

/* A pipe does not signal that it is empty, so we look, at growing intervals. */
static void pump_input(uint64_t now_ns)
{
    if (streams.input_written < streams.input_length) {
        const ssize_t wrote = write(streams.our_ends[0], streams.input + streams.input_written,
                                    streams.input_length - streams.input_written);

        streams.input_written += wrote > 0 ? (size_t)wrote : 0;
    }
    if (unread_input() == 0) {
        streams.input_length = streams.input_written = 0;
        channel_send_empty(WIRE_INPUT_TAKEN);
    } else if (now_ns >= streams.input_check_ns) {
        streams.input_check_ns = now_ns + streams.input_check_gap_ns;
        if (streams.input_check_gap_ns < (uint64_t)WIRE_TICK_MS * NS_PER_MS / 4)
            streams.input_check_gap_ns *= 2;
    }
}

void streams_close_output(WireStream stream)
{
    close_end(&streams.our_ends[stream == WIRE_STDOUT ? STDOUT_FILENO : STDERR_FILENO]);
}

void streams_accept_input(WireBytes input)
{
    if (input.length == 0 || input.length > sizeof streams.input) {
        close_end(&streams.our_ends[STDIN_FILENO]);
        return;
    }
    memcpy(streams.input, input.data, input.length);
    streams.input_length = input.length;
    streams.input_accepted += (uint32_t)input.length;
    streams.input_written = 0;
    streams.input_check_gap_ns = FIRST_INPUT_CHECK_NS;
    streams.input_check_ns = streams.quiet_until_ns = 0; /* someone may wait for the answer */
}

uint64_t streams_prepare_poll(uint64_t now_ns, struct pollfd polled[STREAMS_POLL_COUNT])
{
    const bool is_quiet = now_ns < streams.quiet_until_ns;
    const bool has_input = streams.input_written < streams.input_length;
    uint64_t due_ns = is_quiet ? streams.quiet_until_ns : 0;

    polled[0] = (struct pollfd){.fd = has_input ? streams.our_ends[0] : -1, .events = POLLOUT};
    for (int index = STDOUT_FILENO; index <= STDERR_FILENO; index++)
        polled[index] =
            (struct pollfd){.fd = is_quiet ? -1 : streams.our_ends[index], .events = POLLIN};
    if (streams.input_length > 0 && (!due_ns || streams.input_check_ns < due_ns))
        due_ns = streams.input_check_ns > now_ns ? streams.input_check_ns : now_ns;
    return due_ns;
}

/* Long enough that a batch is worth its cost, and so short that the job never waits for room. */
static void plan_next_batch(size_t forwarded)
{
    if (forwarded > WIRE_CHUNK / 2 && streams.batch_ns > SHORTEST_BATCH_NS)
        streams.batch_ns /= 2;
    else if (forwarded < WIRE_CHUNK / 4 && streams.batch_ns < LONGEST_BATCH_NS)
        streams.batch_ns *= 2;
    streams.quiet_until_ns = monotonic_ns() + streams.batch_ns;
}

void streams_pump(uint64_t now_ns, const struct pollfd polled[STREAMS_POLL_COUNT])
{
    size_t forwarded = 0;

    for (int index = STDOUT_FILENO; index <= STDERR_FILENO; index++)
        if (polled[index].revents && streams.our_ends[index] >= 0)
            forwarded += forward_output(index);
    if (forwarded > 0)
        plan_next_batch(forwarded);
    if (streams.input_length > 0)
        pump_input(now_ns);
}

void streams_resize(uint32_t rows, uint32_t columns)
{
    const struct winsize size = {.ws_row = (unsigned short)rows, .ws_col = (unsigned short)columns};

    ioctl(streams.our_ends[STDOUT_FILENO], TIOCSWINSZ, &size);
}

bool streams_input_may_come(void)
{
    return streams.our_ends[STDIN_FILENO] >= 0;
}

uint64_t streams_inode(int index)
{
    const int end = index == STDIN_FILENO ? streams.job_ends[index] : streams.our_ends[index];
    struct stat status;

    return end >= 0 && fstat(end, &status) == 0 ? status.st_ino : 0;
}
