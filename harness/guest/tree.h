/* Host files that a job sees as one directory. The guest builds it once for all jobs that use it,
 * and each job writes to a private layer above it. */
#pragma once

#include "guest/content.h"
#include "wire/codec.h"

/* Counted references. After tree_seal() it does not change, so threads can share it. */
typedef struct {
    char *guest_path;
    Content *list;     /* set by tree_seal() */
    GHashTable *files; /* relative path to Content */
    GHashTable *by_hash;
    GHashTable *others; /* the relative paths of directories and links */
    WireWriter entries;
} Tree;

Tree *tree_new(const char *guest_path);
Tree *tree_ref(Tree *tree);
void tree_unref(Tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tree, tree_unref)

/* Adds one file, link or empty directory of the host as `relative`. Other kinds are left out. */
bool tree_add(Tree *tree, const char *relative, const char *host_path, GError **error);

/* The same, and for a directory all that is below it except .git. */
bool tree_add_all(Tree *tree, const char *relative, const char *host_path, GError **error);

void tree_seal(Tree *tree);

/* The bytes of guest memory that it takes. */
uint64_t tree_footprint(const Tree *tree, unsigned page_size);
