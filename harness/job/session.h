/* The state of a running job, shared by the files of job/ only. */
#pragma once

#include "guest/push.h"
#include "guest/stopwatch.h"
#include "job/job.h"

struct Session {
    const Job *job;
    Guest *guest;
    const Observer *observer;
    Outcome *outcome;
    Push *push;
    Capture *arriving;

    Stopwatch stopwatch;
    double now, started_at, last_heard, last_asked, ending_since; /* on the stopwatch */
    double started_wall;
    double guest_seconds; /* of the job, as a sealed guest last told them */
    bool has_started, is_ending, is_over, wants_input;

    unsigned peeks_made;
    int status_requests;
    GQueue looks; /* a LookReason for each capture that is asked for and has not arrived */
    void (*explain)(void *data, const Json *diagnosis);
};

typedef enum {
    LOOK_NOTICE = 1,
    LOOK_QUIET,
    LOOK_ASKED,
    LOOK_TERMINATE
} LookReason;

bool session_handle(Session *session, WireMessage *message, GError **error);

/* Looks at the clock, the console and the interrupt, and acts on them. */
bool session_check(Session *session, GError **error);

void session_request_look(Session *session, LookReason reason);

/* From now on the outcome is decided, whatever the job goes on to do. */
void session_begin_ending(Session *session, JobEnd end);
