/* The host's end of the agent's channel. It never blocks: both ends may write at once. */
#pragma once

#include "base/error.h"
#include "wire/codec.h"

typedef struct {
    int descriptor; /* not owned */
    WireWriter outgoing;
    size_t sent;
    uint8_t *incoming;
    size_t start, end, capacity;
    bool is_closed;
} Channel;

void channel_init(Channel *channel, int descriptor);
void channel_clear(Channel *channel);

/* Bytes in `outgoing` that are still to be sent. */
size_t channel_backlog(const Channel *channel);

/* Each does what it can now, and sets `is_closed` if the other end has gone. */
void channel_send(Channel *channel);
bool channel_receive(Channel *channel);

bool channel_has_message(const Channel *channel);

/* The message lasts until the next channel_receive(). */
WireFrame channel_next(Channel *channel, WireMessage *message);
