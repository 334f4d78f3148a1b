/* One job in one guest: push, run, watch the time, and bring back how it ended.
 * Every command that runs a program comes through here. */
#pragma once

#include "diagnose/diagnose.h"
#include "guest/guest.h"
#include "guest/payload.h"
#include "wire/job.h"

#include <poll.h>

typedef struct {
    char *program, *directory;
    GStrv arguments, environment;
} Command;

Command *command_new(const char *program, const char *const *arguments,
                     const char *const *environment, const char *directory);
void command_free(Command *command);

typedef struct {
    Machine machine;
    Payload *payload;
    const char *source_root; /* if not NULL, the only place where its sources may be read */
    GPtrArray *commands;     /* of Command; see WireJob */
    GArray *mounts;          /* of WireMount, whose strings the caller keeps */
    uint32_t flags;          /* WireJobFlags */
    uint32_t uid, gid, umask, rows, columns;
    double limit;           /* seconds; 0 for none */
    uint32_t sample_gap_ns; /* see WireJob */
    uint64_t schedule_seed;
} Job;

/* An unprivileged job with no commands yet. */
Job *job_new(const Machine *machine);
void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

/* Raises the machine's memory, unless one was chosen, so that the payload leaves room to run. */
bool job_fit_memory(Job *job, GError **error);

/* Writes the WIRE_JOB message. */
bool job_describe(const Job *job, uint64_t realtime_ns, const WireHash *entropy, WireWriter *writer,
                  GError **error);

/* Equal for jobs with the same files and commands. */
char *job_digest(const Job *job);

/* What the diagnosis needs to find the job's code on the host. */
CodeSource job_code_source(const Job *job);

typedef enum {
    JOB_EXITED,
    JOB_SIGNALLED,
    JOB_NOT_STARTED,
    JOB_OUT_OF_TIME,
    JOB_STUCK,
    JOB_KILLED, /* by session_kill() */
    JOB_KERNEL_WEDGED,
    JOB_KERNEL_PANICKED,
} JobEnd;

typedef struct {
    const Job *job;
    JobEnd end;
    unsigned command, status;
    char *detail; /* the signal's name, or why it did not start */
    double seconds;
    bool is_out_of_memory;
    uint32_t input_read; /* as in WireExit */
    Pace pace;

    Capture *capture, *child_crash;
    Scene *scene; /* of one of those, made when first needed */
    Json *kernel_diagnosis;
    uint64_t unflushed_at_peek;
    double peek_seconds; /* of the last one, or 0 */
} Outcome;

void outcome_clear(Outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

/* What the job had printed and not flushed when it hung or crashed. May be empty. */
GString *outcome_unflushed(Outcome *outcome);

/* NULL for a job that exited with no child having crashed. With a directory, keeps a core there. */
Json *outcome_diagnose(Outcome *outcome, const char *directory);

/* A job while it runs. */
typedef struct Session Session;

enum {
    OBSERVER_POLL_COUNT = 2
};

/* Any function but `output` may be NULL. */
typedef struct {
    void (*output)(void *data, WireStream stream, WireBytes bytes);

    /* Where the job is: once when it has used half its time, and whenever SIGUSR1 asks. */
    void (*position)(void *data, const Scene *scene, double seconds, bool was_asked);

    /* Both or neither, for a job that is profiled. `layout` takes over the capture. */
    void (*layout)(void *data, Capture *capture);
    void (*sample)(void *data, WireReader *fields);

    /* Once the job has started: descriptors to wait on too, and a call after every wait. */
    void (*prepare_poll)(void *data, const Session *session, struct pollfd *polled);
    void (*turn)(void *data, Session *session, const struct pollfd *polled);
    void *data;
} Observer;

/* Fails if archrig or QEMU does. `outcome->job` is set once the job has started. */
bool job_run(const Job *job, Guest *guest, const Observer *observer, Outcome *outcome,
             GError **error);

/* For an observer's turn. Input goes one piece at a time: the next once the job has read all. */
bool session_wants_input(const Session *session);
void session_send_input(Session *session, const void *bytes, size_t length);
void session_send_signal(Session *session, const char *name);
void session_resize(Session *session, uint32_t rows, uint32_t columns);
void session_kill(Session *session);
void session_close_output(Session *session, WireStream stream);

/* Samples the job, passes the diagnosis (which may be NULL) to `explain`, and sends SIGTERM. */
void session_terminate(Session *session, void (*explain)(void *data, const Json *diagnosis));
double session_seconds(const Session *session);
