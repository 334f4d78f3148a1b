#include "report/kept.h"

#include "base/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static int open_directory(const Report *report, const Json *result)
{
    const char *relative = json_get_text_or_empty(result, "directory");
    g_auto(GStrv) steps = g_strsplit(relative, "/", 0);

    if (!*relative || *relative == '/' || g_strv_contains((const char *const *)steps, ".."))
        return -1;
    int directory = open(report->directory, O_PATH | O_DIRECTORY | O_CLOEXEC);

    for (GStrv step = steps; *step && directory >= 0; step++) {
        g_auto(Descriptor) parent = directory;

        directory = openat(parent, *step, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    }
    return directory;
}

/* Looks before it opens, since opening a device may do something. */
static int open_file(const Report *report, const Json *result, const char *name, off_t *size)
{
    g_auto(Descriptor) directory = open_directory(report, result);
    struct stat status;

    if (directory < 0 || fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode))
        return -1;
    *size = status.st_size;
    return openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

char *kept_directory(const Report *report, const Json *result)
{
    g_auto(Descriptor) directory = open_directory(report, result);

    return directory < 0
               ? NULL
               : g_build_filename(report->directory, json_get_text(result, "directory"), NULL);
}

char *kept_ending(const Report *report, const Json *result, const char *name, size_t size)
{
    off_t length = 0;
    g_auto(Descriptor) file = open_file(report, result, name, &length);

    if (file < 0 || length == 0)
        return g_strdup("");
    const off_t start = MAX(length - (off_t)size, 0);
    g_autofree char *bytes = g_malloc((size_t)(length - start));
    const ssize_t got = pread(file, bytes, (size_t)(length - start), start);
    g_autofree char *text = g_utf8_make_valid(bytes, MAX(got, 0));

    return start == 0 ? g_steal_pointer(&text)
                      : g_strdup_printf("[%lld earlier bytes are in the file %s]\n%s",
                                        (long long)start, name, text);
}

static bool is_failure(const Json *point)
{
    return json_has_text(point, "status", "fail");
}

size_t kept_points(const Report *report, const Json *result, size_t most,
                   void (*visit)(Json *point, void *data), void *data)
{
    const Json *failures = json_get(result, "failures");
    off_t length = 0;
    g_auto(Descriptor) file = open_file(report, result, "points.jsonl", &length);
    g_autoptr(GMappedFile) mapped = file < 0 ? NULL : g_mapped_file_new_from_fd(file, FALSE, NULL);
    const char *next = mapped ? g_mapped_file_get_contents(mapped) : NULL;
    size_t rest = next ? g_mapped_file_get_length(mapped) : 0;
    size_t visited = 0, failed = 0,
           later = (size_t)MAX(json_get_integer(result, "points_left_out"), 0);

    for (const char *end; rest > 0 && (end = memchr(next, '\n', rest)); next = end + 1) {
        rest -= (size_t)(end + 1 - next);
        if (visited >= most) {
            later++;
            continue;
        }
        g_autofree char *line = g_strndup(next, (gsize)(end - next));
        g_autoptr(Json) point = json_tokener_parse(line);

        if (!json_get_text(point, "status"))
            continue;
        visit(point, data);
        visited++;
        failed += is_failure(point);
    }
    for (; failed < json_length(failures); failed++) {
        visit(json_at(failures, failed), data);
        later -= MIN(later, 1);
    }
    return later;
}
