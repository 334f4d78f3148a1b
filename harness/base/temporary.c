#include "base/temporary.h"

#include "base/files.h"

#include <unistd.h>

static void leave_group(void *unused)
{
    (void)unused;
    setpgid(0, 0);
}

/* A shell waits for the end of a pipe, which comes when we close it or die. */
static int start_janitor(const char *path)
{
    const char *const arguments[] = {
        "/bin/sh", "-c", "read -r _; test ! -e \"$0\" || /bin/rm -rf \"$0\"", path, NULL};
    const GSpawnFlags flags =
        G_SPAWN_CLOEXEC_PIPES | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;
    int lifeline = -1;

    g_spawn_async_with_pipes_and_fds("/", arguments, NULL, flags, leave_group, NULL, -1, -1, -1,
                                     NULL, NULL, 0, NULL, &lifeline, NULL, NULL, NULL);
    return lifeline;
}

Temporary *temporary_new(const char *parent, const char *pattern)
{
    g_autofree char *made = g_build_filename(parent, pattern, NULL);

    if (!g_mkdtemp(made))
        return NULL;
    Temporary *temporary = g_new(Temporary, 1);

    temporary->path = files_resolve(made);
    temporary->lifeline = start_janitor(temporary->path);
    return temporary;
}

void temporary_free(Temporary *temporary)
{
    files_remove_tree(temporary->path);
    close(temporary->lifeline);
    g_free(temporary->path);
    g_free(temporary);
}
