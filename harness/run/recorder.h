/* Takes a case's output as it arrives: into its directory's files, and through the TAP parser. */
#pragma once

#include "job/job.h"
#include "results/log.h"
#include "suite/case.h"
#include "tap/tap.h"

typedef struct {
    char *directory;
    Log out, err, points;
    TapParser *parser; /* NULL under the exit protocol */
    Json *failures;    /* the first few failed points */
    uint64_t points_stored, points_left_out;
    bool has_failed_point;
} Recorder;

Recorder *recorder_new(const char *directory, Protocol protocol, GError **error);
void recorder_free(Recorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorder, recorder_free)

void recorder_feed(Recorder *recorder, WireStream stream, WireBytes bytes);

/* `tap` gets NULL under the exit protocol. Fails if a file could not be written. */
bool recorder_finish(Recorder *recorder, const TapSummary **tap, GError **error);
