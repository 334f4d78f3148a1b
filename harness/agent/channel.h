/* The agent's end of the virtio-serial port.
 *
 * Unread input lives in shared memory, so one room's process can leave it to the next. */
#pragma once

#include "wire/codec.h"

void channel_open(void);
/* To wait on; -1 if the guest is sealed, and so hears nothing during a job. */
int channel_descriptor(void);

/* Reads what has arrived, waiting for it if need be. Earlier messages become invalid. */
void channel_fill(void);

/* The first unread message, if all of it has arrived. It stays first until it is consumed. */
bool channel_peek(WireMessage *message);
void channel_wait(WireMessage *message);
void channel_consume(const WireMessage *message);

/* Messages are sent in batches, since each write wakes the host. */
WireWriter *channel_begin(WireType type);
void channel_end(void);
void channel_send_empty(WireType type);
void channel_flush(void);

/* Whether to keep the processor, and not sleep, while the host is behind in reading. */
void channel_set_busy_waiting(bool is_wanted);

/* Tells the host that the agent is alive, if it has heard nothing for a tick. */
void channel_keep_alive(void);

void channel_report_trouble(const char *message);
