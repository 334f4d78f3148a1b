#include "suite/stamp.h"

#include "base/files.h"

#include <string.h>
#include <sys/stat.h>

/* The kernel stamps files with a clock that may be a tick behind. */
enum {
    CLOCK_SLACK_US = 10 * 1000
};

struct Stamper {
    GMutex lock;
    GHashTable *true_lines;
};

Stamper *stamper_new(void)
{
    Stamper *stamper = g_new0(Stamper, 1);

    stamper->true_lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return stamper;
}

void stamper_free(Stamper *stamper)
{
    g_hash_table_unref(stamper->true_lines);
    g_free(stamper);
}

/* "INODE:SIZE:TIME PATH"; NULL if there is no such file. */
static char *describe(const char *path, int64_t *changed_us)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return NULL;
    *changed_us = (int64_t)status.st_ctim.tv_sec * G_USEC_PER_SEC + status.st_ctim.tv_nsec / 1000;
    return g_strdup_printf("%ju:%jd:%" G_GINT64_FORMAT " %s", (uintmax_t)status.st_ino,
                           (intmax_t)status.st_size, *changed_us, path);
}

static bool is_true(const char *line)
{
    const char *space = strchr(line, ' ');
    int64_t changed_us;
    g_autofree char *actual = space ? describe(space + 1, &changed_us) : NULL;

    return g_strcmp0(actual, line) == 0;
}

/* The program's own line is last, so a stamp that was cut short is not current. */
bool stamp_is_current(Stamper *stamper, const char *stamp, const char *program)
{
    g_autofree char *content = NULL;

    if (!g_file_get_contents(stamp, &content, NULL, NULL))
        return false;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stamper->lock);

    for (char *rest = content, *line; (line = strsep(&rest, "\n"));) {
        if (!rest)
            return g_str_has_suffix(line, program) && is_true(line);
        if (g_hash_table_contains(stamper->true_lines, line))
            continue;
        if (!is_true(line))
            return false;
        if (strstr(line, " /usr/"))
            g_hash_table_add(stamper->true_lines, g_strdup(line));
    }
    return false;
}

void stamp_write(const char *stamp, const char *program, const GPtrArray *inputs, int64_t start_us)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) content = g_string_new(NULL);
    g_autofree char *own_directory = g_path_get_dirname(program);
    int64_t changed_us;

    for (guint i = 0; i < inputs->len; i++) {
        if (!g_hash_table_add(seen, inputs->pdata[i]) ||
            files_below(inputs->pdata[i], own_directory))
            continue;
        g_autofree char *line = describe(inputs->pdata[i], &changed_us);

        if (line && changed_us > start_us - CLOCK_SLACK_US)
            return;
        if (line)
            g_string_append_printf(content, "%s\n", line);
    }
    g_autofree char *last = describe(program, &changed_us);

    if (last)
        files_replace(stamp, g_string_append(content, last)->str, -1, NULL);
}

void stamp_read_dependencies(const char *path, const char *directory, GPtrArray *inputs)
{
    g_autofree char *content = NULL;
    g_autoptr(GString) word = g_string_new(NULL);

    if (!g_file_get_contents(path, &content, NULL, NULL))
        return;
    for (const char *next = content;; next++) {
        if (*next && !g_ascii_isspace(*next)) {
            const bool is_escape = (*next == '\\' && next[1] && strchr(" \t#", next[1])) ||
                                   (*next == '$' && next[1] == '$');

            next += is_escape;
            g_string_append_c(word, *next);
            continue;
        }
        if (word->len > 0 && strcmp(word->str, "\\") != 0 && word->str[word->len - 1] != ':')
            g_ptr_array_add(inputs, g_path_is_absolute(word->str)
                                        ? g_strdup(word->str)
                                        : g_build_filename(directory, word->str, NULL));
        g_string_truncate(word, 0);
        if (!*next)
            break;
    }
    /* ld does not escape spaces, but gives each file a line "PATH:" of its own. */
    for (char *rest = content, *line; (line = strsep(&rest, "\n"));)
        if (line[0] == '/' && g_str_has_suffix(line, ":"))
            g_ptr_array_add(inputs, g_strndup(line, strlen(line) - 1));
}
