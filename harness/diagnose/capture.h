/* The evidence that an agent sent between WIRE_CAPTURE_BEGIN and WIRE_CAPTURE_END.
 * Memory goes to a temporary file as it arrives, since it can be as large as the guest. */
#pragma once

#include "base/error.h"
#include "wire/codec.h"

typedef struct {
    uint64_t address, size;
    int64_t offset; /* in the temporary file */
} MemoryRun;

typedef struct {
    uint32_t round;
    GBytes *registers;
    MemoryRun stack;
} Sample;

typedef struct {
    uint32_t tid;
    GHashTable *facts;
    GArray *samples;
} CapturedThread;

typedef struct {
    uint32_t pid;
    GHashTable *facts;
    GPtrArray *threads;
    GArray *memory; /* of MemoryRun, by address */
} CapturedProcess;

typedef struct {
    WireCaptureReason reason;
    uint32_t main_pid, rounds, sampling_ms;
    bool is_complete;
    bool has_dropped; /* evidence that was past a limit */
    GHashTable *facts;
    GPtrArray *processes;

    GHashTable *threads_by_id;
    int spool, spool_failure; /* the second is an errno */
    int64_t spool_size;
    size_t kept_bytes;
} Capture;

Capture *capture_new(WireReader *begin);
void capture_free(Capture *capture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Capture, capture_free)

/* Takes a fact, memory, a sample or the end. Returns false if the message is malformed. */
bool capture_add(Capture *capture, WireMessage *message);

/* Reads the fields of a WIRE_SAMPLE without keeping it: the next call overwrites its stack.
 * The caller owns its registers. */
Sample capture_borrow_sample(Capture *capture, WireReader *fields);

/* NULL if there is no such fact; capture_text() gives "" then. Facts end with an extra NUL. */
const GString *capture_fact(GHashTable *facts, const char *name);
const char *capture_text(GHashTable *facts, const char *name);

/* The run that holds `address` or, failing that, the first one after it; or NULL. */
const MemoryRun *capture_find_run(const CapturedProcess *process, uint64_t address);

bool capture_read(const Capture *capture, const MemoryRun *run, uint64_t address, void *bytes,
                  size_t length);
