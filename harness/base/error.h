/* The one error domain. Its codes say whose fault it is, which decides the exit status. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define ARCHRIG_ERROR (archrig_error_quark())
GQuark archrig_error_quark(void);

typedef enum {
    ERROR_USAGE,   /* the user's command line, files or programs */
    ERROR_BUILD,   /* the user's code does not compile */
    ERROR_HARNESS, /* archrig, or the machine that it runs on */
    ERROR_INTERRUPTED,
} ErrorCode;

/* Both return false, so that a failing function can end with `return fail(...)`. */
bool fail(GError **error, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Says "cannot ACTION: " and errno's text. */
bool fail_errno(GError **error, ErrorCode code, const char *action, ...) G_GNUC_PRINTF(3, 4);

bool error_is(const GError *error, ErrorCode code);
