/* The guest's cache of pushed content: blobs, and the trees made of them, each named by its hash.
 * When it outgrows its part of memory, all that the current job does not use is dropped. */
#pragma once

#include "wire/job.h"

/* Each asks the host for what is missing and waits for it. */
void store_fetch_files(const WireJob *job);
void store_fetch_trees(const WireJob *job);

/* These three use the buffers of path_of(). */
const char *store_blob_path(const WireHash *hash);
const char *store_blob_path_read_only(const WireHash *hash);
const char *store_tree_path(const WireHash *hash);
