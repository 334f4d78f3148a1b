/* The host directories that `exec` and `shell` show a program, each at its host path. */
#pragma once

#include "job/job.h"

typedef struct {
    char *project, *directory; /* the working directory, resolved */
    GArray *shares;            /* of Share; parents come first */
    GArray *mounts;            /* of WireMount */
    GStrv paths;               /* of the shares that are at their host paths */
    GStringChunk *strings;
    uint32_t uid, gid; /* that the job needs to write there */
} View;

/* `program` may be NULL. `asked` are the values of --share: DIR or DIR:ro. */
View *view_new(const char *program, const char *const *asked, GError **error);
void view_free(View *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(View, view_free)

/* Shows a directory of the host read-only, at another path. */
void view_add_elsewhere(View *view, const char *directory, const char *guest_path);

bool view_shows(const View *view, const char *path);
