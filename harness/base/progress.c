#include "base/progress.h"

#include "base/defuse.h"
#include "base/text.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static GMutex lock;
static char *live_line;
static atomic_int output_failure; /* an errno */

bool progress_is_terminal(FILE *stream)
{
    return isatty(fileno(stream)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

bool progress_wants_colour(FILE *stream)
{
    const char *refusal = g_getenv("NO_COLOR");

    return progress_is_terminal(stream) && !(refusal && *refusal);
}

void progress_flush(FILE *stream)
{
    fflush(stream);
    if (stream == stdout && ferror(stream) && !output_failure)
        output_failure = errno ? errno : EIO;
}

bool progress_check_output(GError **error)
{
    progress_flush(stdout);
    clearerr(stdout);
    errno = atomic_exchange(&output_failure, 0);
    return !errno || errno == EPIPE || fail_errno(error, ERROR_HARNESS, "write to standard output");
}

void progress_write(FILE *stream, const char *text)
{
    g_autoptr(GString) defused = g_string_new(NULL);

    defuse_append(defused, text, DEFUSE_PLAIN);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    if (live_line)
        fputs(ERASE_LINE, stderr);
    fputs(defused->str, stream);
    progress_flush(stream);
    if (live_line)
        fputs(live_line, stderr);
}

void progress_say(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    g_autofree char *safe = text_printable_lines(text, -1);
    g_autofree char *line = g_strconcat("archrig: ", safe, "\n", NULL);

    progress_write(stderr, line);
}

/* A line that wraps could not be erased. */
static char *fit_to_terminal(const char *text)
{
    char *line = text_printable(text);
    struct winsize size = {0};
    char *end = line;

    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    for (int room = (size.ws_col ? size.ws_col : 80) - 2; *end && room > 0;
         end = g_utf8_next_char(end))
        room -= g_unichar_iswide(g_utf8_get_char(end)) ? 2 : 1;
    *end = '\0';
    return line;
}

void progress_show(const char *format, ...)
{
    va_list arguments;

    if (!progress_is_terminal(stderr))
        return;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    g_free(live_line);
    live_line = fit_to_terminal(text);
    fprintf(stderr, ERASE_LINE "%s", live_line);
}

void progress_clear(void)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    if (live_line)
        fputs(ERASE_LINE, stderr);
    g_clear_pointer(&live_line, g_free);
}
