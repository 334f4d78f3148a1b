/* A directory of cases: bare sources, an archrig.yml, or a project with a build of its own. */
#pragma once

#include "suite/case.h"

#define SUITE_FILE "archrig.yml"

typedef enum {
    SUITE_SOURCES,
    SUITE_COMMAND,
    SUITE_CMAKE,
    SUITE_MESON
} SuiteKind;

typedef struct {
    SuiteKind kind;
    char *directory;
    Config *config; /* or NULL */
    char *build_command;
    GStrv build_options; /* for CMake or Meson */
    GStrv build_goals;   /* what those build, or NULL for all */
    GStrv programs;      /* globs in the built tree, each match a case */
    GStrv suites;        /* other directories that belong to it */

    /* Positions among the entries of `cases`, so that no case is compared with them all. */
    GHashTable *entries_by_key;
    GArray *glob_entries;
} Suite;

Suite *suite_load(const char *directory, GError **error);
void suite_free(Suite *suite);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Suite, suite_free)

/* Whether it is archrig.yml, or another spelling of that. */
bool suite_is_file_name(const char *name);

/* Whether the directory says itself what its cases are. */
bool suite_is_root(const char *directory);

/* Whether it is a results directory or a build tree, which hold programs that are no cases. */
bool suite_is_generated(const char *directory);

/* A case with the suite's defaults, named `name`. */
Case *suite_new_case(const Suite *suite, const char *name, GError **error);

/* The value of a key at the top of its archrig.yml, or NULL. */
ConfigNode *suite_section(const Suite *suite, const char *key);

/* For suite_load(), once the entries are known to be sound. */
void suite_index_entries(Suite *suite);

/* Applies the entries of `cases` whose key is the case's name, or a glob that matches it. */
bool suite_apply_entries(const Suite *suite, Case *test, GError **error);

/* Appends a case for each entry that says what to run, and no such case is in `cases` yet.
 * Then fails for an entry that matches no case at all. */
bool suite_add_declared(const Suite *suite, GPtrArray *cases, GError **error);
bool suite_check_entries(const Suite *suite, const GPtrArray *cases, GError **error);

/* For SUITE_SOURCES: appends its cases, and the directories of the suites within it. */
bool suite_find_cases(const Suite *suite, GPtrArray *cases, GPtrArray *inner, GError **error);

/* A case for one source file or ELF program, outside of any archrig.yml. */
Case *suite_case_for_file(const char *path, GError **error);
