/* The file system that jobs see.
 *
 * After room_build(), absolute paths are the job's view. The working directory stays outside, so
 * relative paths reach the store, the shares, and the room's root without its mounts. */
#pragma once

#include "wire/job.h"

#define ROOM_ROOT "room"

typedef enum {
    ROOM_FIT_BARE, /* not furnished yet */
    ROOM_FIT_SAME,
    ROOM_FIT_OTHER,
} RoomFit;

/* Does the part that is the same for all jobs, so it can be done before one arrives. */
void room_build(void);

RoomFit room_fit(const WireJob *job);

/* Mounts the job's trees, which must be in the store, and its shares. */
void room_furnish(const WireJob *job);

typedef enum {
    ROOM_AREA_ROOT,    /* read-only, on the store's file system */
    ROOM_AREA_SCRATCH, /* writable, and private to this room */
    ROOM_AREA_SHARE,
} RoomArea;

RoomArea room_area(const WireJob *job, const char *path);

/* Makes an empty directory or file to mount something on, unless the path is in a share. */
void room_make_mount_point(const WireJob *job, const char *path, bool is_directory);
