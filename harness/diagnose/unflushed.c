#include "diagnose/unflushed.h"

#include "diagnose/waits.h"

#include <string.h>

/* glibc's FILE, in words. Its layout is part of the ABI. */
enum {
    WRITE_BASE = 4,
    WRITE_POINTER = 5,
    BUFFER_BASE = 7,
    BUFFER_END = 8,
    FILE_NUMBER = 14
};
enum {
    FILE_MAGIC = 0xfbad,
    MAX_BUFFER = 16 << 20,
    MAX_SEARCHED = 4 << 20
};

typedef struct {
    uint64_t start, size;
} Pending;

static bool read_file_structure(const Space *space, uint64_t address, Pending *pending)
{
    const uint64_t word = space->arch->word_size;
    uint64_t number, base, end, start, next;

    if (!space_number(space, address + FILE_NUMBER * word, 4, &number) || number != 1 ||
        !space_word(space, address + BUFFER_BASE * word, &base) ||
        !space_word(space, address + BUFFER_END * word, &end) ||
        !space_word(space, address + WRITE_BASE * word, &start) ||
        !space_word(space, address + WRITE_POINTER * word, &next) || base > start || start > next ||
        next > end || end - base > MAX_BUFFER)
        return false;
    *pending = (Pending){start, next - start};
    return true;
}

/* Found by its magic number, which works for stripped and static programs too. */
static Pending find_pending(const SceneProcess *process)
{
    const Space *space = process->space;
    Pending pending = {0};

    for (guint i = 0; i < space->mappings->len; i++) {
        const Mapping *mapping = &g_array_index(space->mappings, Mapping, i);
        const uint64_t end = MIN(mapping->end, mapping->start + MAX_SEARCHED);
        uint64_t flags;

        if (!mapping->is_writable || !mapping->module || mapping->name[0] != '/')
            continue;
        for (uint64_t at = mapping->start; at < end && space_number(space, at, 4, &flags);
             at += space->arch->word_size)
            if (flags >> 16 == FILE_MAGIC && read_file_structure(space, at, &pending))
                return pending;
    }
    return pending;
}

static bool writes_to_job(const SceneProcess *process)
{
    g_auto(GStrv) inodes =
        g_strsplit(capture_text(process->scene->capture->facts, "streams"), " ", 0);
    g_autofree char *own = wait_descriptor_link(process, 1);
    g_autofree char *jobs =
        g_strv_length(inodes) == 3 ? g_strdup_printf("pipe:[%s]", inodes[1]) : NULL;

    return own && g_strcmp0(own, jobs) == 0;
}

GString *unflushed_text(const Scene *scene)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GString) previous = g_string_new(NULL);

    for (guint i = 0; i < scene->processes->len && text->len < MAX_BUFFER; i++) {
        const SceneProcess *process = scene->processes->pdata[i];
        const Pending pending = writes_to_job(process) ? find_pending(process) : (Pending){0};
        g_autofree char *bytes = g_malloc(pending.size + 1);
        size_t inherited = 0;

        if (pending.size == 0 || !space_read(process->space, pending.start, bytes, pending.size))
            continue;
        /* A forked child has a copy of the lines that its parent had not flushed. */
        for (size_t at = 0; at < MIN(pending.size, previous->len) && bytes[at] == previous->str[at];
             at++)
            inherited = bytes[at] == '\n' ? at + 1 : inherited;
        g_string_append_len(text, bytes + inherited, (gssize)(pending.size - inherited));
        g_string_append_len(g_string_truncate(previous, 0), bytes, (gssize)pending.size);
    }
    return text;
}

uint64_t unflushed_size(const Scene *scene)
{
    uint64_t size = 0;

    for (guint i = 0; i < scene->processes->len; i++)
        if (writes_to_job(scene->processes->pdata[i]))
            size += find_pending(scene->processes->pdata[i]).size;
    return size;
}
