/* A case: what to build, how to run it and how to judge it. docs/suites.md describes each key. */
#pragma once

#include "base/config.h"
#include "job/job.h"

typedef enum {
    PROTOCOL_AUTO,
    PROTOCOL_TAP,
    PROTOCOL_EXIT
} Protocol;

extern const char *const protocol_names[];

/* For a test that its build system gives no limit: a day, in seconds. */
#define CASE_UNLIMITED 86400.0

typedef struct {
    GStrv targets;                  /* names; NULL for all */
    char *verdict, *kind, *culprit; /* each NULL for any */
    char *reason;
    char *place; /* FILE:LINE */
} Expectation;

/* How a build system's test is judged, beyond its exit status. */
typedef struct {
    int skip_status;  /* or -1 */
    bool is_inverted; /* it passes by failing */
    bool is_ctest, is_meson;
    GPtrArray *pass_patterns, *fail_patterns, *skip_patterns; /* of GRegex, or NULL */
} Rules;

#define RULES_PATTERN_FLAGS (G_REGEX_DOTALL | G_REGEX_DOLLAR_ENDONLY | G_REGEX_RAW)

/* Patterns apply to stdout and stderr together. */
static inline bool rules_read_output(const Rules *rules)
{
    return rules->pass_patterns || rules->fail_patterns || rules->skip_patterns;
}

typedef struct {
    char *name; /* the file's, such as libplugin.so */
    GStrv sources;
} CaseLibrary;

typedef struct {
    char *name;
    char *directory; /* that its paths are relative to */
    char *project;
    GStrv selector; /* the arguments of `archrig run` that select it */

    /* What to build, or the program, or neither if `command` is all there is. */
    GStrv sources, cflags, ldflags;
    GPtrArray *libraries;
    char *program;

    GStrv command, arguments, files, environment;
    GStrv targets; /* names; NULL for all */
    bool is_root, has_counted_clock;
    char *cpu;
    unsigned cpus, memory;
    double timeout;    /* 0 for the default */
    unsigned protocol; /* Protocol */
    GPtrArray *expectations;
    char *flaky_reason; /* a pass after a retry is accepted */

    /* Of a case that a project's build yields. */
    struct Build *build;
    char *split;      /* a host command that lists the tests in it, each to be a case */
    char *whole_name; /* of the case that it was split from */
    char *working_directory;
    GPtrArray *setup;     /* of Command, each with its test's name as `program` */
    double setup_timeout; /* the limits that those have, on top of the case's own */
    Rules rules;
    char *skip_reason; /* it is not run */
    char *refusal;     /* it cannot be run as its project means it to be */
    char *build_log;   /* the build failed */
} Case;

Case *case_new(const char *name, const char *directory);
void case_free(Case *test);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Case, case_free)

/* Reads the keys of one entry of archrig.yml, on top of what the case has. */
bool case_read(Case *test, Config *config, ConfigNode *node, GError **error);

bool case_runs_on(const Case *test, const Target *target);

/* NULL if the case is expected to pass there. */
const Expectation *case_expectation(const Case *test, const Target *target);

bool case_is_source(const char *path);
bool case_is_cxx_source(const char *path);

/* Replaces paths and globs, relative to the directory, with the files that they name. */
bool case_expand_paths(const char *directory, GStrv *patterns, GError **error);

/* Marks a project's test as one that cannot be run as it is meant. The first reason stays. */
void case_refuse(Case *test, const char *format, ...) G_GNUC_PRINTF(2, 3);
