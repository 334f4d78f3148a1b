#include "guest/channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

void channel_init(Channel *channel, int descriptor)
{
    *channel = (Channel){.descriptor = descriptor};
}

void channel_clear(Channel *channel)
{
    wire_writer_clear(&channel->outgoing);
    g_clear_pointer(&channel->incoming, g_free);
}

size_t channel_backlog(const Channel *channel)
{
    return channel->outgoing.length - channel->sent;
}

static bool is_transient(void)
{
    return errno == EAGAIN || errno == EINTR;
}

void channel_send(Channel *channel)
{
    while (channel_backlog(channel) > 0) {
        const ssize_t wrote = send(channel->descriptor, channel->outgoing.data + channel->sent,
                                   channel_backlog(channel), MSG_DONTWAIT | MSG_NOSIGNAL);

        if (wrote < 0) {
            channel->is_closed |= !is_transient();
            return;
        }
        channel->sent += (size_t)wrote;
    }
    channel->outgoing.length = channel->sent = 0;
}

bool channel_receive(Channel *channel)
{
    if (channel->start > 0) {
        memmove(channel->incoming, channel->incoming + channel->start,
                channel->end - channel->start);
        channel->end -= channel->start;
        channel->start = 0;
    }
    if (channel->capacity - channel->end < WIRE_CHUNK) {
        channel->capacity = 2 * channel->end + WIRE_CHUNK;
        channel->incoming = g_realloc(channel->incoming, channel->capacity);
    }
    const ssize_t got =
        recv(channel->descriptor, channel->incoming + channel->end, WIRE_CHUNK, MSG_DONTWAIT);

    channel->is_closed |= got == 0 || (got < 0 && !is_transient());
    channel->end += got > 0 ? (size_t)got : 0;
    return got > 0;
}

static WireFrame peek(const Channel *channel, WireMessage *message)
{
    return channel->start == channel->end ? WIRE_FRAME_PARTIAL
                                          : wire_frame(channel->incoming + channel->start,
                                                       channel->end - channel->start, message);
}

bool channel_has_message(const Channel *channel)
{
    WireMessage message;

    return peek(channel, &message) != WIRE_FRAME_PARTIAL;
}

WireFrame channel_next(Channel *channel, WireMessage *message)
{
    const WireFrame frame = peek(channel, message);

    if (frame == WIRE_FRAME_COMPLETE)
        channel->start += message->size;
    return frame;
}
