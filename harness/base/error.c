#include "base/error.h"

#include <errno.h>

G_DEFINE_QUARK(archrig, archrig_error)

bool fail(GError **error, ErrorCode code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(ARCHRIG_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return false;
}

bool fail_errno(GError **error, ErrorCode code, const char *action, ...)
{
    const char *cause = g_strerror(errno);
    va_list arguments;

    va_start(arguments, action);
    g_autofree char *text = g_strdup_vprintf(action, arguments);

    va_end(arguments);
    return fail(error, code, "cannot %s: %s", text, cause);
}

bool error_is(const GError *error, ErrorCode code)
{
    return g_error_matches(error, ARCHRIG_ERROR, (int)code);
}
