/* Turns a case into a job for one target. Threads can share a preparer. */
#pragma once

#include "guest/linker.h"
#include "suite/case.h"

/* What the command line says, over what the cases do. Zeros and NULLs say nothing. */
typedef struct {
    const char *cpu, *kernel;
    unsigned cpus, memory;
    bool aslr;
    double timeout;
} Overrides;

void overrides_apply(const Overrides *overrides, Machine *machine);
Image *overrides_locate_image(const Overrides *overrides, const Target *target, GError **error);

typedef struct Preparer Preparer;

/* The image and the overrides must outlive it. */
Preparer *preparer_new(const Image *image, const Overrides *overrides);
void preparer_free(Preparer *preparer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Preparer, preparer_free)

/* Refuses what is wrong with the case whatever its code does, such as a missing library. */
bool preparer_check(Preparer *preparer, const Case *test, GError **error);

/* `program` is the case's own or the one built for it; NULL if it has none. */
Job *preparer_make_job(Preparer *preparer, const Case *test, const char *program, GError **error);

/* The environment that every case starts from. */
GStrv prepare_environment(const Target *target, bool is_root);

/* Adds the libraries of every ELF file in the tree, since the job may start any of them. */
bool prepare_tree_libraries(Linker *linker, const Tree *tree, const LinkerView *view,
                            Payload *payload, GError **error);
