/* The messages between host and agent. docs/architecture.md shows them in order.
 *
 * A message is an 8-byte header (magic, type, payload length) and a payload of the fields listed
 * here. Integers are big-endian; `bytes` and `string` have a 32-bit length in front. Bundles hold
 * their own agent, so numbers and fields are only ever added, and WIRE_VERSION counts the rest. */
#pragma once

#include <stdint.h>

enum {
    WIRE_VERSION = 1,
    WIRE_MAGIC = 0xa5c3,
    WIRE_HEADER_SIZE = 8,
    WIRE_MAX_PAYLOAD = 8 << 20,
    WIRE_CHUNK = 256 << 10,   /* bulk data travels in pieces of at most this size */
    WIRE_MAX_FACT = 16 << 20, /* the agent stops reading a file once it has this much */
    WIRE_TICK_MS = 250,
    WIRE_JOB_UID = 1000,
    WIRE_LAYOUT_SLOTS = 16, /* a layout replaces that of any pid which is equal modulo this */
};

/* A guest whose initramfs has this file is sealed: it reads that, and nothing from the host. */
#define WIRE_SEALED_JOBS "jobs"

typedef enum {
    /* Host to agent */
    WIRE_JOB = 1,     /* see wire/job.h */
    WIRE_BLOB = 2,    /* hash, u32 mode, u64 size, u32 is_last, then (u64 offset, bytes)... */
    WIRE_INPUT = 3,   /* bytes; none means the end of input */
    WIRE_SIGNAL = 4,  /* string name */
    WIRE_RESIZE = 5,  /* u32 rows, u32 columns */
    WIRE_CAPTURE = 6, /* u32 WireCaptureReason */
    WIRE_KILL = 7,
    WIRE_CLOSE = 8, /* u32 WireStream; nobody reads it any more */

    /* Agent to host */
    WIRE_READY = 64,   /* u32 version */
    WIRE_TROUBLE = 65, /* string; the agent has given up */
    WIRE_NEED = 66,    /* hash... */
    WIRE_STARTED = 67,
    WIRE_TICK = 68,          /* in a sealed guest perhaps u64 nanoseconds since the job started */
    WIRE_OUTPUT = 69,        /* u32 WireStream, bytes */
    WIRE_INPUT_TAKEN = 70,   /* the job has read all of the last WIRE_INPUT */
    WIRE_EXIT = 71,          /* see WireExit in wire/job.h */
    WIRE_CAPTURE_BEGIN = 72, /* u32 WireCaptureReason, u32 pid of the main process */
    WIRE_FACT = 73,          /* u32 pid or 0, u32 tid or 0, string name, bytes; repeats append */
    WIRE_MEMORY = 74,        /* u32 pid, u64 address, bytes */
    WIRE_SAMPLE = 75, /* u32 pid, u32 tid, u32 round, bytes registers, u64 address, bytes stack */
    WIRE_CAPTURE_END = 76, /* u32 rounds of sampling, u32 milliseconds that they took */
} WireType;

typedef enum {
    WIRE_STDOUT = 1,
    WIRE_STDERR = 2,
} WireStream;

typedef enum {
    WIRE_CAPTURE_PEEK = 1,        /* a look that the job does not notice */
    WIRE_CAPTURE_LIMIT = 2,       /* time is up; this ends the job */
    WIRE_CAPTURE_STUCK = 3,       /* nothing can ever wake; this ends the job */
    WIRE_CAPTURE_CRASH = 4,       /* the main process is dumping core */
    WIRE_CAPTURE_CHILD_CRASH = 5, /* another process is */
    WIRE_CAPTURE_TERMINATE = 6,   /* as for a limit, but the job then gets SIGTERM */
    WIRE_CAPTURE_LAYOUT = 7,      /* one process's code, for the samples that follow the capture */
} WireCaptureReason;

typedef struct {
    uint8_t bytes[16];
} WireHash;
