/* Finds the shared libraries that a program needs, as its dynamic loader would, and adds them to a
 * payload. It remembers each library that it has read. Threads can share one. */
#pragma once

#include "guest/payload.h"
#include "target/target.h"

typedef struct Linker Linker;

/* `sysroot`, if not NULL, is searched before the target's own libraries. */
Linker *linker_new(const Target *target, const char *sysroot);
void linker_free(Linker *linker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Linker, linker_free)

typedef struct {
    const char *library_path;     /* the job's LD_LIBRARY_PATH, or NULL */
    const char *directory;        /* that relative entries of it start from */
    const char *const *in_trees;  /* host directories that trees show at the same path */
    const char *const *in_shares; /* and those that shares do */
    bool missing_is_fine;         /* for a file that the job may never load */
} LinkerView;

/* The libraries go where the loader looks first, unless the job can see them where they are. */
bool linker_add_libraries(Linker *linker, const char *program, const ElfInfo *info,
                          const LinkerView *view, Payload *payload, GError **error);

/* Adds the target's loader, for programs that the job starts. Does nothing if there is none. */
void linker_add_loader(Linker *linker, Payload *payload);

/* The first directory with the target's C library, or NULL. The linker owns it. */
const char *linker_system_directory(const Linker *linker);
