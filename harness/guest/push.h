/* Sends the content that an agent asked for, a piece at a time, with runs of zeros left out. */
#pragma once

#include "guest/content.h"
#include "wire/codec.h"

typedef struct Push Push;

Push *push_new(void);
void push_free(Push *push);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Push, push_free)

/* The content must outlive the push. */
void push_add(Push *push, Content *content);
bool push_is_done(const Push *push);

/* Writes the next WIRE_BLOB. Fails if the file is no longer what its hash says. */
bool push_next(Push *push, WireWriter *writer, GError **error);
