#include "results/store.h"

#include "base/files.h"
#include "base/hash.h"
#include "results/document.h"
#include "results/load.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

enum {
    MAX_COMPONENT = 200,
    MAX_RELATIVE_PATH = 1000
};

bool results_check_directory(const char *directory, GError **error)
{
    if (!directory || !g_file_test(directory, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(GPtrArray) names = files_list(directory, error);

    return names && (names->len == 0 ||
                     fail(error, ERROR_USAGE,
                          "%s is not empty; --results needs a new or empty directory", directory));
}

static void link_latest(const char *name)
{
    g_autofree char *aside = g_strdup_printf(RESULTS_PARENT "/.latest-%d", getpid());

    if (symlink(name, aside) == 0 && rename(aside, RESULTS_LATEST) != 0)
        unlink(aside);
}

static char *make_default_directory(GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");

    if (mkdir(RESULTS_PARENT, 0777) == 0)
        files_replace(RESULTS_PARENT "/.gitignore", "*\n", -1, NULL);
    for (unsigned copy = 1;; copy++) {
        g_autofree char *name = copy == 1 ? g_strdup(time) : g_strdup_printf("%s-%u", time, copy);
        g_autofree char *path = g_build_filename(RESULTS_PARENT, name, NULL);

        if (mkdir(path, 0777) == 0) {
            link_latest(name);
            return g_steal_pointer(&path);
        }
        if (errno != EEXIST) {
            fail_errno(error, ERROR_USAGE, "make %s (--results chooses another place)", path);
            return NULL;
        }
    }
}

ResultsStore *results_create(const char *directory, Json *plan, const Baseline *baseline,
                             GError **error)
{
    g_autoptr(ResultsStore) store = g_new0(ResultsStore, 1);

    store->attempts = -1;
    store->directory = directory ? g_strdup(directory) : make_default_directory(error);
    if (!store->directory || !results_check_directory(store->directory, error))
        return NULL;
    g_autofree char *attempts = g_build_filename(store->directory, RESULTS_ATTEMPTS, NULL);
    g_autofree char *plan_path = g_build_filename(store->directory, RESULTS_PLAN, NULL);
    g_autofree char *baseline_path = g_build_filename(store->directory, RESULTS_BASELINE, NULL);

    /* Of two runs that were given the same directory, this lets one in. */
    if (g_mkdir_with_parents(store->directory, 0777) != 0 ||
        (store->attempts =
             open(attempts, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666)) < 0) {
        fail_errno(error, ERROR_USAGE, "write to %s", store->directory);
        return NULL;
    }
    flock(store->attempts, LOCK_EX); /* tells results_prune() that the run is alive */
    if (baseline && !baseline_save(baseline, baseline_path, error))
        return NULL;
    return files_replace(plan_path, json_line(plan), -1, error) ? g_steal_pointer(&store) : NULL;
}

void results_store_free(ResultsStore *store)
{
    if (store->attempts >= 0)
        close(store->attempts);
    g_free(store->directory);
    g_free(store);
}

bool results_append(ResultsStore *store, Json *attempt, GError **error)
{
    g_autofree char *line = g_strconcat(json_line(attempt), "\n", NULL);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);
    const off_t whole = lseek(store->attempts, 0, SEEK_END);

    if (files_write_all(store->attempts, line, strlen(line)))
        return true;
    fail_errno(error, ERROR_HARNESS, "write to %s", store->directory);
    if (ftruncate(store->attempts, whole) != 0) /* half a line must not run into the next */
        close(g_steal_fd(&store->attempts));
    return false;
}

Json *results_finish(const ResultsStore *store, GError **error)
{
    g_autoptr(Json) results = results_load(store->directory, error);
    g_autofree char *path = g_build_filename(store->directory, RESULTS_SUMMARY, NULL);

    return results && document_save(path, results, document_own_results, results, error)
               ? g_steal_pointer(&results)
               : NULL;
}

/* A case's own files have these names, so a folder in another case's name must not. */
static bool is_reserved(const char *component)
{
    return g_regex_match_simple(
        "^(\\.|$|(stdout|stderr|console|stacks|core|sysroot|points\\.jsonl|attempt-\\d+)$)",
        component, G_REGEX_RAW, 0);
}

static void append_component(GString *path, const char *component, bool is_first)
{
    const size_t start = path->len + 1;

    g_string_append_c(path, '/');
    if ((!is_first || !*component || *component == '.') && is_reserved(component))
        g_string_append_printf(path, "%%%02X", *component ? *component++ : 0);
    /* Artifact stores refuse the characters that Windows does. */
    g_string_append_uri_escaped(path, component, " !#$&'()+,;=@[]^{}", TRUE);
    if (path->len - start > MAX_COMPONENT || path->len > MAX_RELATIVE_PATH)
        g_string_append(g_string_truncate(path, start), "%");
}

char *results_case_directory(const char *target, const char *name)
{
    g_auto(GStrv) components = g_strsplit(name, "/", 0);
    GString *path = g_string_new(target);

    for (GStrv component = components; *component; component++) {
        append_component(path, *component, component == components);
        if (g_str_has_suffix(path->str,
                             "/%")) { /* too long: a digest of the name stands for the rest */
            g_autoptr(Hasher) hasher = hasher_new();

            hasher_add_string(hasher, name);
            g_autofree char *digits = hasher_name(hasher);

            g_string_append_printf(path, "-%s", digits);
            break;
        }
    }
    return g_string_free(path, FALSE);
}
