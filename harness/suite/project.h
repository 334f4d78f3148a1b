/* Suites with a build of their own: CMake, Meson, or a command. They are built for each target
 * in the cache, and their tests see the source and build trees at the host's paths. */
#pragma once

#include "base/json.h"
#include "guest/linker.h"
#include "suite/matrix.h"
#include "suite/suite.h"

typedef struct Build {
    const Target *target;
    char *source;    /* NULL where the build is in a copy of it */
    char *directory; /* of the build */
    int lock;        /* keeps another archrig from building here while we run */

    GMutex mutex;
    Payload *payload; /* both trees and their libraries, packed when first needed */
} Build;

void build_free(Build *build);

/* Adds all that the case needs of its project. */
bool build_add_payload(Build *build, const Case *test, Linker *linker, Payload *payload,
                       GError **error);

/* Builds the suite for each target and appends its cases. Where the build fails, that is
 * one case. */
bool project_import(const Suite *suite, const Selection *selection, GPtrArray *cases,
                    GPtrArray *builds, GError **error);

/* The rest is for the files that implement this header. */

/* Runs a step of the build in its directory. Fails with ERROR_BUILD and its output. */
bool build_run(const Build *build, const char *const *arguments, const char *const *environment,
               GError **error);

/* Whether the build must be configured anew, since `settings` are not those of the last time. */
bool build_needs_configuring(const Build *build, const char *settings);
bool build_note_configured(const Build *build, const char *settings, GError **error);

/* The files of a source tree that git does not ignore, relative to it. */
GPtrArray *project_list_sources(const char *directory, GError **error);

/* Each builds, and appends cases made by suite_new_case(). */
typedef bool (*Importer)(const Suite *suite, Build *build, unsigned jobs, GPtrArray *cases,
                         GError **error);

bool import_command(const Suite *suite, Build *build, unsigned jobs, GPtrArray *cases,
                    GError **error);
bool import_cmake(const Suite *suite, Build *build, unsigned jobs, GPtrArray *cases,
                  GError **error);
bool import_meson(const Suite *suite, Build *build, unsigned jobs, GPtrArray *cases,
                  GError **error);

/* Replaces each case that has a `split` command with one for each name that it prints. */
bool project_split(const Suite *suite, const Build *build, GPtrArray *cases, GError **error);

/* Builds the suite's goals, or else `everything`, with a command that takes them as arguments. */
bool build_goals(const Suite *suite, const Build *build, const char *const *command,
                 const char *const *everything, GError **error);

/* Gives the case a build system's command line, made fit for a guest, or else a refusal. */
void import_set_command(Case *test, const Build *build, const char *const *words);

/* The strings of a JSON array, or the one string. */
GStrv import_strings(Json *value);

/* All that a configuration depends on: the toolchain file's text and the suite's options. */
char *build_settings(const Suite *suite, const char *toolchain);
