/* CI runners obey commands in a job's log: a line that starts with "::" after any white space,
 * and "##[" or "##vso[" anywhere. */
#pragma once

#include <glib.h>

typedef enum {
    DEFUSE_PLAIN,  /* \x3a */
    DEFUSE_MARKUP, /* &#x3a; */
    DEFUSE_JSON,   /* \u003a */
} DefuseStyle;

/* Appends valid UTF-8, with the first character of each such command as an escape. */
void defuse_append(GString *out, const char *text, DefuseStyle style);
