/* Reads and writes a file such as results.json one result at a time. Parsed whole, 50,000 results
 * would take json-c 200 MB. */
#pragma once

#include "base/json.h"

#include <stdio.h>

/* Lets results share their equal values, which nobody may then change in place. */
typedef GHashTable Pool;

Pool *pool_new(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pool, g_hash_table_unref)

/* A new reference to a value that equals this one. */
Json *pool_share(Pool *pool, Json *value);

/* The same result in a fraction of the memory. Only its diagnosis is its own, and the evidence in
 * that (threads, loop, cycle and fault) is from now on kept as text, which prints as it did. */
Json *pool_compact(Pool *pool, const Json *result);

/* A result's diagnosis with its evidence, whether compacted or not; or NULL. The caller releases
 * it. */
Json *document_diagnosis(const Json *result);

Json *document_read(const char *path, Pool *pool, GError **error);

/* Gives the result at that index, or NULL past the last. The caller releases it. */
typedef Json *(*DocumentSource)(size_t index, const void *data);

/* Writes the fields of `head`, and then as "results" what the source gives, one to a line. */
bool document_save(const char *path, const Json *head, DocumentSource source, const void *data,
                   GError **error);

/* The source for the results that a document has itself, which is its `data`. */
Json *document_own_results(size_t index, const void *document);

/* The same to a stream, through a function such as fputs(). No string is split between calls. */
typedef int (*DocumentSink)(const char *text, FILE *stream);
void document_print(DocumentSink sink, FILE *stream, const Json *head, DocumentSource source,
                    const void *data);
