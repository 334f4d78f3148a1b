/* A job as one self-contained description, and how it ended. */
#pragma once

#include "wire/codec.h"

typedef enum {
    WIRE_JOB_ROOT = 1 << 0,
    WIRE_JOB_INPUT = 1 << 1,        /* stdin comes from the host, not from /dev/null */
    WIRE_JOB_TERMINAL = 1 << 2,     /* all three streams are one terminal */
    WIRE_JOB_MERGE_STDERR = 1 << 3, /* stderr is stdout, which keeps their order */
    WIRE_JOB_SIGNALS = 1 << 4,      /* the host may pass signals on */
} WireJobFlags;

typedef struct {
    const char *program; /* searched for in the command's PATH unless it has a slash */
    const char *directory;
    const char **arguments;   /* NULL-terminated, from argv[0] */
    const char **environment; /* NULL-terminated */
} WireCommand;

/* Content from the guest's store, at an absolute path of the job's. */
typedef struct {
    const char *path;
    WireHash hash;
} WireFile;

/* A shared host directory, or the part of it at `subpath`. */
typedef struct {
    const char *path;
    const char *subpath;
    uint32_t share;
    bool read_only;
} WireMount;

/* A tree is a blob that lists entries, parents first: u32 WireEntryKind, string relative path,
 * then a file's hash or a link's target. The job gets a private, writable view of it. */
typedef enum {
    WIRE_ENTRY_DIRECTORY = 1,
    WIRE_ENTRY_FILE = 2,
    WIRE_ENTRY_LINK = 3,
} WireEntryKind;

typedef struct {
    uint32_t flags;    /* WireJobFlags */
    uint32_t uid, gid; /* as the shares see them; 0 here does not make the job root */
    uint32_t umask;
    uint32_t rows, columns;
    uint64_t realtime_ns;
    uint64_t limit_ns;      /* which the agent then enforces, by the guest's clock; else 0 */
    uint64_t schedule_seed; /* for a try of a hunt; else 0 */
    WireHash entropy;
    uint32_t sample_gap_ns; /* to profile the last command; else 0 */

    /* All but the last set up for it, and print to stderr. */
    WireCommand *commands;
    uint32_t command_count;

    WireFile *files, *trees;
    uint32_t file_count, tree_count;
    WireMount *mounts;
    uint32_t mount_count;
} WireJob;

void wire_put_job(WireWriter *writer, const WireJob *job);

/* The strings point into the reader's buffer. Clear the job whether or not this succeeds. */
bool wire_get_job(WireReader *reader, WireJob *job);
void wire_job_clear(WireJob *job);

/* Writes what a room is made from. Jobs for which this is equal can follow each other in one. */
void wire_put_room(WireWriter *writer, const WireJob *job);

typedef enum {
    WIRE_EXIT_STATUS = 1,
    WIRE_EXIT_SIGNAL = 2,
    WIRE_EXIT_STOPPED = 3,     /* by a capture, or by WIRE_KILL */
    WIRE_EXIT_NOT_STARTED = 4, /* `detail` says why */
} WireExitKind;

typedef struct {
    WireExitKind kind;
    uint32_t command; /* the one that decided the outcome */
    uint32_t status;
    const char *detail;  /* the signal's name, or the reason */
    uint32_t input_read; /* bytes in all, modulo 2^32 */
    uint64_t elapsed_ns;
    bool out_of_memory;
    bool guest_reusable;
} WireExit;

void wire_put_exit(WireWriter *writer, const WireExit *exit);
bool wire_get_exit(WireReader *reader, WireExit *exit);
