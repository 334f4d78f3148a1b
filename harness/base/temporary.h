/* A private directory that is removed when it is freed, or when we are killed. */
#pragma once

#include <glib.h>

typedef struct {
    char *path; /* with no link in it */
    int lifeline;
} Temporary;

/* `pattern` ends with XXXXXX. Returns NULL, with errno set, if the directory cannot be made. */
Temporary *temporary_new(const char *parent, const char *pattern);
void temporary_free(Temporary *temporary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Temporary, temporary_free)
