#include "agent/channel.h"

#include "agent/system.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    OPEN_PATIENCE_MS = 20000,
    FLUSH_THRESHOLD = 64 << 10
};

typedef struct {
    size_t start, end;
    uint8_t data[WIRE_HEADER_SIZE + WIRE_MAX_PAYLOAD];
} Inbox;

static int port = -1, sealed_jobs = -1;
static Inbox *inbox;
static WireWriter outbox;
static uint64_t last_flush_ns;
static bool waits_busily;

/* The port appears a moment after init starts. Its device's number depends on the machine. */
static int open_port(void)
{
    for (int waited_ms = 0; waited_ms < OPEN_PATIENCE_MS; waited_ms++) {
        for (int device = 0; device < 2; device++) {
            const int opened = open(path_of("/dev/vport%dp1", device), O_RDWR | O_CLOEXEC);

            if (opened >= 0)
                return opened;
        }
        sleep_ns(NS_PER_MS);
    }
    give_up("open the virtio-serial port");
}

void channel_open(void)
{
    inbox = mmap(NULL, sizeof *inbox, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(inbox != MAP_FAILED, "map the inbox");
    port = open_port();
    sealed_jobs = open("/" WIRE_SEALED_JOBS, O_RDONLY | O_CLOEXEC);
}

int channel_descriptor(void)
{
    return sealed_jobs < 0 ? port : -1;
}

void channel_fill(void)
{
    if (inbox->start > 0) {
        memmove(inbox->data, inbox->data + inbox->start, inbox->end - inbox->start);
        inbox->end -= inbox->start;
        inbox->start = 0;
    }
    const size_t room = sizeof inbox->data - inbox->end;
    const ssize_t got = read(sealed_jobs < 0 ? port : sealed_jobs, inbox->data + inbox->end,
                             room < WIRE_CHUNK ? room : WIRE_CHUNK);

    REQUIRE(got >= 0, "read the channel");
    if (got == 0 && sealed_jobs >= 0)
        pause();
    if (got == 0)
        sleep_ns(NS_PER_MS); /* the host's end is not connected yet */
    inbox->end += (size_t)got;
}

bool channel_peek(WireMessage *message)
{
    const WireFrame frame =
        wire_frame(inbox->data + inbox->start, inbox->end - inbox->start, message);

    if (frame == WIRE_FRAME_GARBAGE) {
        errno = EPROTO;
        give_up("understand the host");
    }
    return frame == WIRE_FRAME_COMPLETE;
}

void channel_wait(WireMessage *message)
{
    while (!channel_peek(message))
        channel_fill();
}

void channel_consume(const WireMessage *message)
{
    inbox->start += message->size;
}

WireWriter *channel_begin(WireType type)
{
    wire_begin(&outbox, type);
    return &outbox;
}

void channel_end(void)
{
    wire_end(&outbox);
    if (outbox.length >= FLUSH_THRESHOLD)
        channel_flush();
}

void channel_send_empty(WireType type)
{
    channel_begin(type);
    channel_end();
}

void channel_set_busy_waiting(bool is_wanted)
{
    waits_busily = is_wanted;
}

static void await_room_busily(void)
{
    while (poll(&(struct pollfd){.fd = port, .events = POLLOUT}, 1, 0) == 0)
        continue;
}

void channel_flush(void)
{
    if (outbox.length == 0)
        return;
    for (size_t sent = 0; sent < outbox.length;) {
        if (waits_busily)
            await_room_busily();
        const ssize_t wrote = write(port, outbox.data + sent, outbox.length - sent);

        /* The driver allocates a buffer for each write, and a job may have taken all memory. */
        if (wrote < 0 && errno != ENOMEM)
            _exit(1);
        if (wrote <= 0)
            sleep_ns(NS_PER_MS);
        else
            sent += (size_t)wrote;
    }
    outbox.length = 0;
    last_flush_ns = monotonic_ns();
}

void channel_keep_alive(void)
{
    if (monotonic_ns() - last_flush_ns >= (uint64_t)WIRE_TICK_MS * NS_PER_MS) {
        channel_send_empty(WIRE_TICK);
        channel_flush();
    }
}

void channel_report_trouble(const char *message)
{
    if (port < 0)
        return;
    outbox.length = 0; /* it may end in half a message */
    wire_put_string(channel_begin(WIRE_TROUBLE), message);
    channel_end();
    channel_flush();
}
