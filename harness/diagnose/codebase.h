/* The modules that a job's processes have mapped, each opened once, and whose code they are. */
#pragma once

#include "diagnose/space.h"
#include "target/target.h"

typedef struct {
    const Target *target;

    /* The host's file for a path of the guest, or NULL. The caller frees it. */
    char *(*find_file)(const char *guest_path, const void *data);
    const void *data;

    const char *source_root; /* that the paths of sources are below; NULL for the host's own */
} CodeSource;

typedef struct Codebase Codebase;

/* `facts` are the guest's, among them the files that only the guest had. */
Codebase *codebase_new(const CodeSource *source, GHashTable *facts);
void codebase_free(Codebase *codebase);

/* Gives the space's mappings their modules. Its memory must be readable, for the vDSO. */
void codebase_fill(Codebase *codebase, Space *space);

/* Where the host has the source file that debug information names. NULL for NULL. */
char *codebase_source_file(const Codebase *codebase, const char *path);

/* False for the C and C++ libraries, their headers, the loader, the vDSO and BusyBox. */
bool codebase_is_users(Codebase *codebase, const Mapping *mapping, const SourcePlace *place);
