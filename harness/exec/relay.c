#include "exec/relay.h"

#include "base/progress.h"
#include "base/text.h"
#include "exec/input.h"
#include "report/evidence.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

enum {
    POLL_SIGNALS,
    POLL_INPUT,
    STALLED_READER_MS = 500
};

static const int passed_on[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR2, SIGWINCH};

typedef struct {
    Input input;
    int write_failure[3]; /* errno, by stream */
    bool is_closed[3];
} Relay;

static int caught[2] = {-1, -1};
static volatile sig_atomic_t is_told_to_end;

static void note_signal(int number)
{
    const int saved = errno;

    is_told_to_end |= number != SIGWINCH && number != SIGUSR2;
    if (write(caught[1], &(char){(char)number}, 1) < 0)
        errno = saved;
}

static bool is_same_file(int one, int other)
{
    struct stat first, second;

    return fstat(one, &first) == 0 && fstat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static struct winsize window_size(void)
{
    struct winsize size = {0};

    ioctl(STDIN_FILENO, TIOCGWINSZ, &size);
    return size;
}

void relay_prepare(Job *job, bool wants_terminal)
{
    const Input probe = input_open();

    job->flags |= WIRE_JOB_SIGNALS | (probe.kind != INPUT_NONE ? WIRE_JOB_INPUT : 0U) |
                  (is_same_file(STDOUT_FILENO, STDERR_FILENO) ? WIRE_JOB_MERGE_STDERR : 0U);
    if (wants_terminal && probe.kind == INPUT_TERMINAL) {
        job->flags |= WIRE_JOB_TERMINAL;
        job->rows = window_size().ws_row;
        job->columns = window_size().ws_col;
    }
    input_close(&probe);
    umask(job->umask = umask(0));
}

/* A reader that has stalled must not keep a signal from ending the job. */
static void on_output(void *data, WireStream stream, WireBytes bytes)
{
    Relay *relay = data;
    const int file = stream == WIRE_STDOUT ? STDOUT_FILENO : STDERR_FILENO;
    struct pollfd writable = {.fd = file, .events = POLLOUT};

    for (size_t done = 0; done < bytes.length && !relay->write_failure[stream];) {
        if (is_told_to_end && poll(&writable, 1, STALLED_READER_MS) == 0)
            return;
        const ssize_t wrote =
            write(file, bytes.data + done,
                  MIN(bytes.length - done, is_told_to_end ? PIPE_BUF : SSIZE_MAX));

        if (wrote >= 0)
            done += (size_t)wrote;
        else if (errno == EAGAIN)
            poll(&writable, 1, STALLED_READER_MS);
        else if (errno != EINTR)
            relay->write_failure[stream] = errno;
    }
}

void relay_explain(const Json *diagnosis, const char *directory)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *gdb = directory ? evidence_gdb_command(diagnosis, directory) : NULL;

    evidence_line(text, 0, "archrig: %s", json_get_text_or_empty(diagnosis, "summary"));
    evidence_write(diagnosis, true, text);
    if (json_get_text(diagnosis, "unflushed")) {
        g_string_append(text, "\n  printed, but never flushed:\n");
        evidence_block(text, 4, json_get_text(diagnosis, "unflushed"));
    }
    if (gdb) {
        g_string_append_c(text, '\n');
        evidence_line(text, 2, "debug: %s", gdb);
    }
    progress_write(stderr, text->str);
}

static void on_termination(void *data, const Json *diagnosis)
{
    (void)data;
    if (diagnosis)
        relay_explain(diagnosis, NULL);
}

static void on_position(void *data, const Scene *scene, double seconds, bool was_asked)
{
    g_autoptr(GString) text = g_string_new(NULL);

    (void)data;
    if (!was_asked) /* stderr is the program's */
        return;
    g_autofree char *position = diagnose_position(scene);
    g_autofree char *time = text_duration(seconds);
    g_autoptr(Json) threads = diagnose_threads(scene, NULL);

    evidence_line(text, 0, "archrig: after %s: %s", time, position);
    evidence_write_threads(threads, true, text);
    progress_write(stderr, text->str);
}

static void on_prepare_poll(void *data, const Session *session, struct pollfd *polled)
{
    polled[POLL_SIGNALS].fd = caught[0];
    polled[POLL_INPUT].fd = input_descriptor(&((Relay *)data)->input, session);
}

static void pass_on(Session *session, int number)
{
    g_autofree char *name = g_strconcat("SIG", sigabbrev_np(number), NULL);

    if (number == SIGTERM) /* most often a test driver's time limit */
        session_terminate(session, on_termination);
    else if (number == SIGWINCH)
        session_resize(session, window_size().ws_row, window_size().ws_col);
    else
        session_send_signal(session, name);
}

static void on_turn(void *data, Session *session, const struct pollfd *polled)
{
    Relay *relay = data;
    char number;

    if (polled[POLL_INPUT].revents)
        input_forward(&relay->input, session);
    while (polled[POLL_SIGNALS].revents && read(caught[0], &number, 1) == 1)
        pass_on(session, number);
    for (WireStream stream = WIRE_STDOUT; stream <= WIRE_STDERR; stream++) {
        if (relay->write_failure[stream] && !relay->is_closed[stream])
            session_close_output(session, stream);
        relay->is_closed[stream] = relay->write_failure[stream];
    }
}

static bool catch_signals(GError **error)
{
    const struct sigaction noting = {.sa_handler = note_signal};

    if (caught[0] < 0 && pipe2(caught, O_CLOEXEC | O_NONBLOCK) != 0)
        return fail_errno(error, ERROR_HARNESS, "make a pipe");
    for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++) {
        struct sigaction before;

        sigaction(passed_on[i], &noting, &before);
        if (before.sa_handler == SIG_IGN)
            sigaction(passed_on[i], &before, NULL);
    }
    return true;
}

bool relay_run(const Job *job, Guest *guest, Outcome *outcome, bool *lost_output, GError **error)
{
    Relay relay = {.input = input_open()};
    const Observer observer = {.output = on_output,
                               .position = on_position,
                               .prepare_poll = on_prepare_poll,
                               .turn = on_turn,
                               .data = &relay};
    struct termios modes;
    const bool is_raw = (job->flags & WIRE_JOB_TERMINAL) && tcgetattr(STDIN_FILENO, &modes) == 0;

    if (is_raw) {
        struct termios raw = modes;

        cfmakeraw(&raw);
        tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
    }
    bool is_fine = catch_signals(error) && job_run(job, guest, &observer, outcome, error);

    if (is_raw)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &modes);
    if (is_fine)
        input_settle(&relay.input, outcome->input_read);
    input_close(&relay.input);
    for (WireStream stream = WIRE_STDOUT; is_fine && stream <= WIRE_STDERR; stream++) {
        errno = relay.write_failure[stream];
        *lost_output |= errno == EPIPE && !relay.is_closed[stream];
        if (errno && errno != EPIPE)
            is_fine = fail_errno(error, ERROR_HARNESS, "write the program's output");
    }
    return is_fine;
}
