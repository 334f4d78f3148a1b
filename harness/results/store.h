/* Writes a results directory: the plan first, each attempt as it ends, and results.json last.
 * docs/results.md describes the files. */
#pragma once

#include "results/baseline.h"

enum {
    RESULTS_FORMAT = 1
};

#define RESULTS_PARENT "results"
#define RESULTS_LATEST RESULTS_PARENT "/latest"
#define RESULTS_BASELINE "baseline.json"
#define RESULTS_PLAN "plan.json"
#define RESULTS_ATTEMPTS "attempts.jsonl"
#define RESULTS_SUMMARY "results.json"

typedef struct {
    char *directory;
    int attempts;
    GMutex lock;
} ResultsStore;

/* Fails unless the directory is new or empty. NULL is always fine. */
bool results_check_directory(const char *directory, GError **error);

/* With NULL, a new directory under results/, which results/latest then names.
 * `baseline` may be NULL. */
ResultsStore *results_create(const char *directory, Json *plan, const Baseline *baseline,
                             GError **error);
void results_store_free(ResultsStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ResultsStore, results_store_free)

/* Any thread may call it. */
bool results_append(ResultsStore *store, Json *attempt, GError **error);

/* Writes results.json from the other files, and returns its content. */
Json *results_finish(const ResultsStore *store, GError **error);

/* "TARGET/CASE", with whatever could not be a harmless path written as %XX. */
char *results_case_directory(const char *target, const char *name);
