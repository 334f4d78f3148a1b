#include "base/process.h"

#include "base/files.h"
#include "base/interrupt.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

enum {
    LOOK_INTERVAL_MS = 100,
    MAX_OUTPUT = 64 << 20,
    LIFELINE = 99 /* a descriptor above those that shells and make choose */
};

void process_signal_on_input(int descriptor, pid_t receiver, int number)
{
    fcntl(descriptor, F_SETOWN, receiver);
    fcntl(descriptor, F_SETSIG, number);
    fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_ASYNC);
}

/* The lifeline is a pipe that closes when we die. PR_SET_PDEATHSIG would reach only our child. */
static void isolate(void *unused)
{
    (void)unused;
    setpgid(0, 0);
    process_signal_on_input(LIFELINE, -getpid(), SIGTERM);
    signal(SIGPIPE, SIG_DFL);
}

static GStrv full_environment(const char *const *additions)
{
    static const char *const of_make[] = {"MAKELEVEL", "MAKEFLAGS", "MFLAGS"};
    /* Their messages are read by us too, so they must not be translated. */
    GStrv environment = g_environ_setenv(g_get_environ(), "LANGUAGE", "C", TRUE);

    /* When make has started us, a project's own would take itself for a part of that build. */
    for (size_t i = 0; i < G_N_ELEMENTS(of_make); i++)
        environment = g_environ_unsetenv(environment, of_make[i]);
    for (; additions && *additions; additions++) {
        g_auto(GStrv) parts = g_strsplit(*additions, "=", 2);

        environment = g_environ_setenv(environment, parts[0], parts[1], TRUE);
    }
    return environment;
}

static void announce_lines(const Process *process, const GString *output, size_t *announced)
{
    for (const char *end;
         (end = memchr(output->str + *announced, '\n', output->len - *announced));) {
        const char *start = output->str + *announced;
        g_autofree char *line = g_strndup(start, (gsize)(end - start));

        process->on_line(line, process->data);
        *announced = (size_t)(end + 1 - output->str);
    }
}

static bool has_exited(GPid child)
{
    siginfo_t ended = {0};

    return waitid(P_PID, (id_t)child, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid;
}

static void collect(const Process *process, GPid child, int pipe_end, GString *output)
{
    size_t announced = output->len;
    char block[16 << 10];

    while (!interrupt_signal() && output->len <= MAX_OUTPUT) {
        if (poll(&(struct pollfd){.fd = pipe_end, .events = POLLIN}, 1, LOOK_INTERVAL_MS) <= 0) {
            /* A daemon that it started, such as a compiler cache, may keep the pipe open. */
            if (has_exited(child))
                return;
            continue;
        }
        const ssize_t got = read(pipe_end, block, sizeof block);

        if (got <= 0)
            return;
        g_string_append_len(output, block, got);
        if (process->on_line)
            announce_lines(process, output, &announced);
    }
    kill(-child, SIGTERM); /* so that compilers remove their temporary files */
    g_usleep((gulong)LOOK_INTERVAL_MS * 1000);
    kill(-child, SIGKILL);
}

bool process_run(const Process *process, GString *output, bool *succeeded, GError **error)
{
    g_auto(GStrv) environment = full_environment(process->environment);
    const GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                              (process->ignore_stderr ? G_SPAWN_STDERR_TO_DEV_NULL : 0);
    int ends[2], lifeline[2], status = -1;
    GPid child;

    if (pipe2(lifeline, O_CLOEXEC) != 0)
        return fail_errno(error, ERROR_HARNESS, "make a pipe");
    g_auto(Descriptor) theirs = lifeline[0];
    G_GNUC_UNUSED g_auto(Descriptor) ours = lifeline[1];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(error, ERROR_HARNESS, "make a pipe");
    g_auto(Descriptor) pipe_end = ends[0];
    const bool started = g_spawn_async_with_pipes_and_fds(
        process->directory, process->arguments, (const char *const *)environment, flags, isolate,
        NULL, -1, ends[1], process->ignore_stderr ? -1 : ends[1], &theirs, (int[]){LIFELINE}, 1,
        &child, NULL, NULL, NULL, error);

    close(ends[1]);
    if (!started)
        return false;
    collect(process, child, pipe_end, output);
    waitpid(child, &status, 0);
    fcntl(theirs, F_SETFL, 0); /* a daemon that it started may stay */
    *succeeded = status == 0;
    return interrupt_check(error) &&
           (output->len <= MAX_OUTPUT ||
            fail(error, ERROR_USAGE, "%s printed more than %d MB, and was stopped",
                 process->arguments[0], MAX_OUTPUT >> 20));
}

bool process_lacked_resources(const GString *output)
{
    return g_regex_match_simple(
        "No space left on device|Disk quota exceeded|Killed signal terminated", output->str,
        G_REGEX_RAW, 0);
}

GString *process_output(const char *const *arguments, const char *directory)
{
    const Process process = {.arguments = arguments, .directory = directory, .ignore_stderr = true};
    g_autoptr(GString) output = g_string_new(NULL);
    bool succeeded = false;

    return process_run(&process, output, &succeeded, NULL) && succeeded ? g_steal_pointer(&output)
                                                                        : NULL;
}
