#include "wire/codec.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

void wire_writer_clear(WireWriter *writer)
{
    free(writer->data);
    *writer = (WireWriter){0};
}

static void put_raw(WireWriter *writer, const void *bytes, size_t length)
{
    if (length == 0)
        return;
    if (length > writer->capacity - writer->length) {
        writer->capacity = 2 * (writer->length + length);
        uint8_t *larger = realloc(writer->data, writer->capacity);

        if (!larger)
            abort();
        writer->data = larger;
    }
    memcpy(writer->data + writer->length, bytes, length);
    writer->length += length;
}

void wire_begin(WireWriter *writer, WireType type)
{
    writer->message_start = writer->length;
    wire_put_u32(writer, (uint32_t)WIRE_MAGIC << 16 | type);
    wire_put_u32(writer, 0);
}

void wire_end(WireWriter *writer)
{
    const size_t payload = writer->length - writer->message_start - WIRE_HEADER_SIZE;
    const uint32_t field = htobe32((uint32_t)payload);

    memcpy(writer->data + writer->message_start + sizeof(uint32_t), &field, sizeof field);
}

void wire_put_u32(WireWriter *writer, uint32_t value)
{
    const uint32_t field = htobe32(value);

    put_raw(writer, &field, sizeof field);
}

void wire_put_u64(WireWriter *writer, uint64_t value)
{
    const uint64_t field = htobe64(value);

    put_raw(writer, &field, sizeof field);
}

void wire_put_hash(WireWriter *writer, const WireHash *hash)
{
    put_raw(writer, hash->bytes, sizeof hash->bytes);
}

void wire_put_bytes(WireWriter *writer, const void *bytes, size_t length)
{
    wire_put_u32(writer, (uint32_t)length);
    put_raw(writer, bytes, length);
}

void wire_put_string(WireWriter *writer, const char *text)
{
    wire_put_bytes(writer, text, strlen(text) + 1);
}

static WireBytes take(WireReader *reader, size_t length)
{
    if (reader->failed || length > reader->left) {
        reader->failed = true;
        reader->left = 0;
        return (WireBytes){(const uint8_t *)"", 0};
    }
    const WireBytes taken = {reader->next, length};

    reader->next += length;
    reader->left -= length;
    return taken;
}

static void get_raw(WireReader *reader, size_t length, void *field)
{
    const WireBytes taken = take(reader, length);

    memcpy(field, taken.data, taken.length);
}

uint32_t wire_get_u32(WireReader *reader)
{
    uint32_t field = 0;

    get_raw(reader, sizeof field, &field);
    return be32toh(field);
}

uint64_t wire_get_u64(WireReader *reader)
{
    uint64_t field = 0;

    get_raw(reader, sizeof field, &field);
    return be64toh(field);
}

WireHash wire_get_hash(WireReader *reader)
{
    WireHash hash = {0};

    get_raw(reader, sizeof hash.bytes, hash.bytes);
    return hash;
}

WireBytes wire_get_bytes(WireReader *reader)
{
    return take(reader, wire_get_u32(reader));
}

const char *wire_get_string(WireReader *reader)
{
    const WireBytes text = wire_get_bytes(reader);

    if (text.length == 0 || text.data[text.length - 1] != '\0') {
        reader->failed = true;
        return "";
    }
    return (const char *)text.data;
}

WireFrame wire_frame(const uint8_t *data, size_t length, WireMessage *message)
{
    WireReader header = {.next = data, .left = length};
    const uint32_t tag = wire_get_u32(&header);
    const uint32_t payload = wire_get_u32(&header);

    if (header.failed)
        return WIRE_FRAME_PARTIAL;
    if (tag >> 16 != WIRE_MAGIC || payload > WIRE_MAX_PAYLOAD)
        return WIRE_FRAME_GARBAGE;
    if (payload > header.left)
        return WIRE_FRAME_PARTIAL;
    *message = (WireMessage){
        .type = (WireType)(tag & 0xffff),
        .payload = {.next = header.next, .left = payload},
        .size = WIRE_HEADER_SIZE + (size_t)payload,
    };
    return WIRE_FRAME_COMPLETE;
}

uint64_t wire_next_random(uint64_t *state)
{
    uint64_t value = *state += 0x9e3779b97f4a7c15;

    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

bool wire_is_zero(const uint8_t *data, size_t length)
{
    return length == 0 || (data[0] == 0 && memcmp(data, data + 1, length - 1) == 0);
}
