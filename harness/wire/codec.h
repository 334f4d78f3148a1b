/* Writes and reads the fields of messages. Uses libc only, since the agent links it too. */
#pragma once

#include "wire/protocol.h"

#include <stdbool.h>
#include <stddef.h>

/* A growing buffer; all zeros is an empty one. Running out of memory aborts. */
typedef struct {
    uint8_t *data;
    size_t length, capacity;
    size_t message_start;
} WireWriter;

void wire_writer_clear(WireWriter *writer);

/* Fields put between these two calls form one message. */
void wire_begin(WireWriter *writer, WireType type);
void wire_end(WireWriter *writer);

void wire_put_u32(WireWriter *writer, uint32_t value);
void wire_put_u64(WireWriter *writer, uint64_t value);
void wire_put_hash(WireWriter *writer, const WireHash *hash);
void wire_put_bytes(WireWriter *writer, const void *bytes, size_t length);
void wire_put_string(WireWriter *writer, const char *text);

/* Reading past the end sets `failed` and yields zeros and empty strings, so that a caller can
 * read all of its fields and check once. */
typedef struct {
    const uint8_t *next;
    size_t left;
    bool failed;
} WireReader;

typedef struct {
    const uint8_t *data;
    size_t length;
} WireBytes;

uint32_t wire_get_u32(WireReader *reader);
uint64_t wire_get_u64(WireReader *reader);
WireHash wire_get_hash(WireReader *reader);
WireBytes wire_get_bytes(WireReader *reader);
const char *wire_get_string(WireReader *reader);

typedef struct {
    WireType type;
    WireReader payload;
    size_t size; /* header included */
} WireMessage;

typedef enum {
    WIRE_FRAME_COMPLETE,
    WIRE_FRAME_PARTIAL,
    WIRE_FRAME_GARBAGE,
} WireFrame;

/* Finds the message at the start of `data`. It points into `data`. */
WireFrame wire_frame(const uint8_t *data, size_t length, WireMessage *message);

bool wire_is_zero(const uint8_t *data, size_t length);

/* SplitMix64. Seeds are stored in bundles, so both ends use this one generator for good. */
uint64_t wire_next_random(uint64_t *state);
