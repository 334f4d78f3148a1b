/* All that is pushed for a job: single files, which are read-only, and trees. */
#pragma once

#include "guest/tree.h"

typedef struct {
    char *guest_path;
    Content *content;
} PayloadFile;

typedef struct {
    GArray *files;    /* of PayloadFile */
    GPtrArray *trees; /* sealed; a later one may lie within an earlier one */
} Payload;

Payload *payload_new(void);
void payload_free(Payload *payload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Payload, payload_free)

/* These take references. The first file for a path stays. */
void payload_add_file(Payload *payload, const char *guest_path, Content *content);
void payload_add_tree(Payload *payload, Tree *tree);
void payload_add_all(Payload *payload, const Payload *other);

/* Each returns NULL if the payload has no such thing. */
Content *payload_find_hash(const Payload *payload, const WireHash *hash);
const Content *payload_find_path(const Payload *payload, const char *guest_path);

/* The bytes of guest memory that it takes. */
uint64_t payload_footprint(const Payload *payload, unsigned page_size);
