#include "agent/memory.h"

#include "agent/channel.h"
#include "agent/facts.h"
#include "agent/system.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

enum {
    BLOCK = 4096,
    PAGES_PER_LOOK = 512,
    WHOLE_MAPPING_LIMIT = 16 << 20,
    MAX_SENT_FILES = 64
};

#define PAGE_PRESENT (UINT64_C(1) << 63)
#define PAGE_OF_FILE (UINT64_C(1) << 61)

typedef struct {
    uint64_t start, end;
    const char *permissions;
    bool has_file;
    const char *name;
} Mapping;

typedef struct {
    Task task;
    int memory, page_map;
    uint64_t page_size, sent;
} Source;

static struct stat sent_files[MAX_SENT_FILES];
static size_t sent_file_count;

void memory_start_capture(void)
{
    sent_file_count = 0;
}

static void send_run(Source *source, uint64_t address, const uint8_t *bytes, size_t length)
{
    WireWriter *message = channel_begin(WIRE_MEMORY);

    wire_put_u32(message, (uint32_t)source->task.pid);
    wire_put_u64(message, address);
    wire_put_bytes(message, bytes, length);
    channel_end();
    source->sent += length;
}

static void send_range(Source *source, uint64_t start, uint64_t end, bool skip_zeros)
{
    static uint8_t bytes[WIRE_CHUNK];

    for (uint64_t address = start; address < end; address += sizeof bytes) {
        const size_t wanted = end - address < sizeof bytes ? (size_t)(end - address) : sizeof bytes;

        /* pread() refuses the upper half of the address space, where SPARC keeps its stacks. */
        lseek(source->memory, (off_t)address, SEEK_SET);
        const ssize_t got = read(source->memory, bytes, wanted);
        size_t run = 0;

        for (size_t at = 0; got > 0 && at <= (size_t)got; at += BLOCK) {
            if (at < (size_t)got && !(skip_zeros && wire_is_zero(bytes + at, BLOCK)))
                continue;
            if (at > run)
                send_run(source, address + run, bytes + run, at - run);
            run = at + BLOCK;
        }
        channel_keep_alive();
    }
}

/* Sends the pages that exist, less those that are still as the mapped file has them. */
static void send_touched_pages(Source *source, const Mapping *mapping, bool is_anonymous)
{
    const uint64_t step = PAGES_PER_LOOK * source->page_size;
    const uint64_t mask = is_anonymous ? PAGE_PRESENT : PAGE_PRESENT | PAGE_OF_FILE;

    for (uint64_t start = mapping->start; start < mapping->end; start += step) {
        uint64_t pages[PAGES_PER_LOOK];
        const uint64_t span = mapping->end - start < step ? mapping->end - start : step;
        const size_t count = (size_t)(span / source->page_size);
        const off_t offset = (off_t)(start / source->page_size * sizeof *pages);
        const bool is_known = pread(source->page_map, pages, count * sizeof *pages, offset) ==
                              (ssize_t)(count * sizeof *pages);
        size_t run = 0;

        for (size_t page = 0; page <= count; page++) {
            if (page < count && (!is_known || (pages[page] & mask) == PAGE_PRESENT))
                continue;
            send_range(source, start + run * source->page_size, start + page * source->page_size,
                       is_anonymous);
            run = page + 1;
        }
        channel_keep_alive();
    }
}

/* Pushed files have a second link, in the store. Returns false for those that the job made. */
static bool host_has_file(int file, struct stat *status)
{
    struct statfs system;

    return fstat(file, status) == 0 && fstatfs(file, &system) == 0 &&
           (status->st_nlink > 1 || system.f_type == V9FS_MAGIC ||
            (system.f_flags & 1 /* ST_RDONLY */));
}

static void send_module(const Mapping *mapping, const char *path, const struct stat *status)
{
    size_t length;

    for (size_t i = 0; i < sent_file_count; i++)
        if (sent_files[i].st_ino == status->st_ino && sent_files[i].st_dev == status->st_dev)
            return;
    const char *content = read_file(path, &length);

    if (sent_file_count < MAX_SENT_FILES && strncmp(content, "\177ELF", 4) == 0) {
        char name[BLOCK];

        sent_files[sent_file_count++] = *status;
        snprintf(name, sizeof name, "file:%s", mapping->name);
        facts_send((Task){0}, name, content, length);
    }
}

static void send_mapping(Source *source, const Mapping *mapping)
{
    const bool is_small = mapping->end - mapping->start <= WHOLE_MAPPING_LIMIT;

    if (strcmp(mapping->name, "[vdso]") == 0) {
        send_range(source, mapping->start, mapping->end, false);
    } else if (!mapping->has_file) {
        if (strncmp(mapping->name, "[v", 2) != 0)
            send_touched_pages(source, mapping, true);
    } else {
        const char *path =
            path_of("/proc/%d/map_files/%llx-%llx", source->task.tid,
                    (unsigned long long)mapping->start, (unsigned long long)mapping->end);
        const int file = open(path, O_PATH | O_CLOEXEC);
        struct stat status = {0};
        const bool is_on_host = host_has_file(file, &status);

        close(file);
        if (!is_on_host && mapping->permissions[2] == 'x' && S_ISREG(status.st_mode))
            send_module(mapping, path, &status);
        if (is_small && (mapping->permissions[1] == 'w' || !is_on_host))
            send_range(source, mapping->start, mapping->end, !is_on_host);
        else
            send_touched_pages(source, mapping, !is_on_host);
    }
}

static char *next_field(char **cursor)
{
    *cursor += strspn(*cursor, " ");
    char *field = *cursor;

    *cursor += strcspn(*cursor, " ");
    return field;
}

static Mapping parse_mapping(char *line)
{
    Mapping mapping;
    char *after_start;

    mapping.start = strtoull(next_field(&line), &after_start, 16);
    mapping.end = strtoull(after_start + 1, NULL, 16);
    mapping.permissions = next_field(&line);
    next_field(&line); /* offset */
    next_field(&line); /* device */
    next_field(&line); /* inode */
    mapping.name = line + strspn(line, " ");
    mapping.has_file = mapping.name[0] == '/';
    return mapping;
}

/* The vDSO names frames, and the data of program and libraries shows how full stdout's
 * buffer is. */
static bool is_worth_a_peek(const Mapping *mapping)
{
    return strcmp(mapping->name, "[vdso]") == 0 ||
           (mapping->has_file && strncmp(mapping->permissions, "rw", 2) == 0 &&
            mapping->end - mapping->start <= WIRE_CHUNK);
}

static bool is_code(const Mapping *mapping)
{
    return mapping->permissions[2] == 'x';
}

/* With no `is_wanted`, all of them. */
static uint64_t send_mappings(Task task, bool (*is_wanted)(const Mapping *))
{
    Source source = {
        .task = task,
        .memory = open(task_path(task, "mem"), O_RDONLY | O_CLOEXEC),
        .page_map = open(task_path(task, "pagemap"), O_RDONLY | O_CLOEXEC),
        .page_size = (uint64_t)getpagesize(),
    };
    char *maps = strdup(task_read(task, "maps"));
    char *rest = maps;

    REQUIRE(maps, "allocate memory");
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        const Mapping mapping = parse_mapping(line);

        if (mapping.permissions[0] == 'r' && (!is_wanted || is_wanted(&mapping)))
            send_mapping(&source, &mapping);
    }
    free(maps);
    close(source.memory);
    close(source.page_map);
    return source.sent;
}

uint64_t memory_send(Task task)
{
    return send_mappings(task, NULL);
}

void memory_send_peek(Task task)
{
    send_mappings(task, is_worth_a_peek);
}

void memory_send_code(Task task)
{
    send_mappings(task, is_code);
}
