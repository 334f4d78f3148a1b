#include "results/load.h"

#include "results/contrast.h"
#include "results/store.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *key_of(const Json *cell)
{
    return g_strconcat(json_get_text_or_empty(cell, "target"), "/",
                       json_get_text_or_empty(cell, "case"), NULL);
}

static void release(void *value)
{
    json_object_put(value);
}

/* The last attempt of each cell. A run that was killed may have left half a line at the end. */
static GHashTable *read_attempts(const char *path, GError **error)
{
    g_autoptr(GHashTable) attempts =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release);
    FILE *file = fopen(path, "re");
    g_autofree char *line = NULL;
    size_t capacity = 0, number = 0;
    bool is_sound = file || fail_errno(error, ERROR_USAGE, "read %s", path);

    while (is_sound && getline(&line, &capacity, file) > 0 && strchr(line, '\n')) {
        g_autoptr(Json) attempt = json_tokener_parse(line);

        number++;
        if (json_get_text(attempt, "verdict"))
            g_hash_table_insert(attempts, key_of(attempt), json_object_get(attempt));
        else
            is_sound = fail(error, ERROR_USAGE, "%s:%zu is damaged", path, number);
    }
    if (file)
        fclose(file);
    return is_sound ? g_steal_pointer(&attempts) : NULL;
}

Json *results_load(const char *directory, GError **error)
{
    g_autofree char *plan_path = g_build_filename(directory, RESULTS_PLAN, NULL);
    g_autofree char *attempts_path = g_build_filename(directory, RESULTS_ATTEMPTS, NULL);
    g_autoptr(Json) results = json_load(plan_path, error);

    if (results && json_get_integer(results, "format") != RESULTS_FORMAT) {
        fail(error, ERROR_USAGE, "%s is not in format %d; a newer archrig may read it", plan_path,
             RESULTS_FORMAT);
        return NULL;
    }
    g_autoptr(GHashTable) attempts = results ? read_attempts(attempts_path, error) : NULL;

    if (!attempts)
        return NULL;
    g_autoptr(Json) cells = json_object_get(json_get(results, "cells"));
    Json *finished = json_object_new_array(), *unfinished = json_object_new_array();

    for (size_t i = 0; i < json_length(cells); i++) {
        g_autofree char *key = key_of(json_at(cells, i));
        Json *attempt = g_hash_table_lookup(attempts, key);

        json_append(attempt ? finished : unfinished,
                    json_object_get(attempt ? attempt : json_at(cells, i)));
    }
    json_object_object_del(results, "cells");
    json_set_bool(results, "complete", json_length(unfinished) == 0 && json_length(finished) > 0);
    json_set(results, "unfinished", unfinished);
    json_set(results, "results", finished);
    results_add_contrasts(results);
    return g_steal_pointer(&results);
}

int results_exit_status(const Json *results)
{
    const Json *list = json_get(results, "results");
    bool has_errors = !json_get_bool(results, "complete");

    for (size_t i = 0; i < json_length(list); i++) {
        if (json_has_text(json_at(list, i), "verdict", "error"))
            has_errors = true;
        else if (!json_get_bool(json_at(list, i), "as_expected"))
            return EXIT_UNEXPECTED;
    }
    return has_errors ? EXIT_ERRORS : EXIT_AS_EXPECTED;
}
