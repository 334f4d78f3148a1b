#include "image/recipe.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/places.h"
#include "base/process.h"
#include "base/progress.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECKSUMS "checksums"
#define STEP_PREFIX "step: "

enum {
    SHOWN_LOG_LINES = 12,
    PLAIN_PROGRESS_FILES = 400
};

typedef struct {
    const char *title;
    gint64 start_us;
    char *step;
    unsigned files;
} Build;

static char *checksum_line(const char *directory, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autoptr(Hasher) hasher = hasher_new();

    if (!hasher_add_file(hasher, path, NULL, error))
        return NULL;
    g_autofree char *digits = hasher_name(hasher);

    return g_strdup_printf("%s %s", digits, name);
}

bool recipe_seal(const char *directory, GError **error)
{
    g_autoptr(GPtrArray) names = files_list(directory, error);
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autofree char *list = g_build_filename(directory, CHECKSUMS, NULL);

    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(directory, names->pdata[i], NULL);

        if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || strcmp(path, list) == 0)
            continue;
        g_autofree char *line = checksum_line(directory, names->pdata[i], error);

        if (!line)
            return false;
        g_string_append_printf(lines, "%s\n", line);
    }
    g_string_append(lines, "end\n");
    return names && files_replace(list, lines->str, -1, error);
}

bool recipe_is_intact(const char *directory)
{
    g_autofree char *list = g_build_filename(directory, CHECKSUMS, NULL);
    g_autofree char *content = NULL;

    if (!g_file_get_contents(list, &content, NULL, NULL) || !g_str_has_suffix(content, "end\n"))
        return false;
    g_auto(GStrv) lines = g_strsplit(content, "\n", 0);

    for (GStrv line = lines; line[2]; line++) { /* the last two are "end" and "" */
        const char *space = strchr(*line, ' ');
        g_autofree char *actual = space ? checksum_line(directory, space + 1, NULL) : NULL;

        if (g_strcmp0(actual, *line) != 0)
            return false;
    }
    return true;
}

static void announce_wait(const char *lock)
{
    g_autofree char *name = g_path_get_basename(lock);

    progress_say("waiting for another build of %.*s", (int)(strlen(name) - strlen(".lock")), name);
}

static int lock_directory(const char *directory, GError **error)
{
    g_autofree char *path = g_strconcat(directory, ".lock", NULL);

    return files_lock(path, announce_wait, error);
}

static bool is_damaged(const char *directory)
{
    return g_file_test(directory, G_FILE_TEST_EXISTS) && !recipe_is_intact(directory);
}

bool recipe_discard_damaged(const char *directory, GError **error)
{
    if (!is_damaged(directory))
        return true;
    g_auto(Descriptor) lock = lock_directory(directory, error);

    if (lock < 0) {
        g_prefix_error(error, "%s is damaged: ", directory);
        return false;
    }
    if (!is_damaged(directory)) /* another archrig has mended it */
        return true;
    progress_say("%s is damaged; making it again", directory);
    return files_remove_tree(directory) || fail_errno(error, ERROR_HARNESS, "remove %s", directory);
}

static void follow_line(const char *line, void *data)
{
    Build *build = data;
    const gint64 seconds = (g_get_monotonic_time() - build->start_us) / G_USEC_PER_SEC;

    if (g_str_has_prefix(line, STEP_PREFIX)) {
        g_free(build->step);
        build->step = g_strdup(line + strlen(STEP_PREFIX));
    } else if (!g_str_has_prefix(line, "  CC ")) {
        return;
    } else if (++build->files % PLAIN_PROGRESS_FILES == 0 && !progress_is_terminal(stderr)) {
        progress_say("%s: %u files compiled", build->title, build->files);
    }
    progress_show("%s: %s, %u files, %" G_GINT64_FORMAT " s", build->title,
                  build->step ? build->step : "starting", build->files, seconds);
}

static bool run_script(const Recipe *recipe, const char *work, const char *out, GError **error)
{
    g_autofree char *relative = g_build_filename("images", recipe->script, NULL);
    g_autofree char *script = places_data(relative);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GString) output = g_string_new(NULL);
    Build build = {.title = recipe->title, .start_us = g_get_monotonic_time()};
    bool succeeded = false;

    g_strv_builder_add_many(builder, "bash", script, out, NULL);
    for (const char *const *argument = recipe->arguments; *argument; argument++)
        g_strv_builder_add(builder, *argument);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    const Process process = {.arguments = (const char *const *)arguments,
                             .directory = work,
                             .on_line = follow_line,
                             .data = &build};

    progress_say("building %s", recipe->title);
    const bool ran = process_run(&process, output, &succeeded, error);

    progress_clear();
    g_free(build.step);
    if (!ran || succeeded)
        return ran;
    g_autofree char *log = g_strconcat(recipe->directory, ".log", NULL);
    char *complaint = strstr(output->str, "error: ");

    files_replace(log, output->str, (gssize)output->len, NULL);
    if (complaint) /* a parallel build goes on for long after it */
        complaint[strcspn(complaint, "\n")] = '\0';
    g_autofree char *ending = text_last_lines(output->str, complaint ? 1 : SHOWN_LOG_LINES);
    return fail(error, ERROR_HARNESS,
                "cannot build %s; 'archrig doctor' checks the tools, and %s says:\n%s",
                recipe->title, log, ending);
}

static bool build_aside(const Recipe *recipe, const char *aside, GError **error)
{
    /* Builds that were killed may still have a compiler running, so never reuse their place. */
    g_autofree char *attempt = g_strdup_printf("%s/%d", aside, getpid());
    g_autofree char *work = g_build_filename(attempt, "work", NULL);
    g_autofree char *out = g_build_filename(attempt, "out", NULL);

    if (!files_make_directory(work, 0700, error) || !files_make_directory(out, 0700, error) ||
        !run_script(recipe, work, out, error) || !recipe_seal(out, error))
        return false;
    return rename(out, recipe->directory) == 0 ||
           fail_errno(error, ERROR_HARNESS, "make %s", recipe->directory);
}

bool recipe_make(const Recipe *recipe, GError **error)
{
    if (g_file_test(recipe->directory, G_FILE_TEST_IS_DIR))
        return true;
    g_autofree char *images = places_cache_directory("images", error);
    g_auto(Descriptor) lock = images ? lock_directory(recipe->directory, error) : -1;
    g_autofree char *aside = g_strconcat(recipe->directory, ".building", NULL);

    if (lock < 0)
        return false;
    if (g_file_test(recipe->directory, G_FILE_TEST_IS_DIR))
        return true;
    files_remove_tree(aside);
    const bool built = build_aside(recipe, aside, error);

    files_remove_tree(aside);
    return built;
}
