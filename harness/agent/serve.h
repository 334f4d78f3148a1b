/* The life of a room's first process: it serves jobs for as long as they leave no trace. */
#pragma once

typedef enum {
    ROOM_END_USED = 0,
    ROOM_END_SOCKETS_LEFT = 2, /* the network must be replaced too */
} RoomEnd;

RoomEnd serve_jobs(void);
