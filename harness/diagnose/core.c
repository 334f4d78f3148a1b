#include "diagnose/core.h"

#include "base/files.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>

enum {
    ALIGNMENT = 4096
};

/* Bytes in the guest's order and word size. */
typedef struct {
    const Space *space;
    GByteArray *bytes;
} Record;

static void put(const Record *record, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        const size_t byte = record->space->is_big_endian ? size - 1 - i : i;

        g_byte_array_append(record->bytes, &(uint8_t){(uint8_t)(value >> 8 * byte)}, 1);
    }
}

static void put_word(const Record *record, uint64_t value)
{
    put(record, value, record->space->arch->word_size);
}

static void put_bytes(const Record *record, const void *bytes, size_t length)
{
    g_byte_array_append(record->bytes, bytes, (guint)length);
}

static void pad_to(const Record *record, size_t multiple)
{
    while (record->bytes->len % multiple != 0)
        put(record, 0, 1);
}

static void put_note(const Record *notes, const char *owner, uint32_t type, const void *content,
                     size_t length)
{
    put(notes, strlen(owner) + 1, 4);
    put(notes, length, 4);
    put(notes, type, 4);
    put_bytes(notes, owner, strlen(owner) + 1);
    pad_to(notes, 4);
    put_bytes(notes, content, length);
    pad_to(notes, 4);
}

static void put_fact_note(const Record *notes, uint32_t type, GHashTable *facts, const char *name)
{
    const GString *fact = capture_fact(facts, name);

    if (fact && fact->len > 0)
        put_note(notes, "CORE", type, fact->str, fact->len);
}

static void put_linux_status(const Record *status, const SceneThread *thread, uint64_t signal,
                             const GString *registers)
{
    const unsigned word = status->space->arch->word_size;

    put(status, signal, 4);
    put(status, 0, 8);
    put(status, signal, 2);
    pad_to(status, word == 8 ? 32 : 24);
    put(status, thread->tid, 4);
    put(status, thread->process->parent, 4);
    pad_to(status, word == 8 ? 112 : 72);
    put_bytes(status, registers->str, registers->len);
    put_word(status, 0);
}

/* GDB's BFD reads Linux's status note only for processors that it has code for, and SPARC is not
 * one. FreeBSD's note states its own size, so BFD reads it for all. */
static void put_self_describing_status(const Record *status, const SceneThread *thread,
                                       uint64_t signal, const GString *registers)
{
    const unsigned word = status->space->arch->word_size, version = 1;

    put(status, version, 4);
    pad_to(status, word);
    put_word(status, 0);
    put_word(status, registers->len);
    put_word(status, 0);
    put(status, 0, 4);
    put(status, signal, 4);
    put(status, thread->tid, 4);
    pad_to(status, word);
    put_bytes(status, registers->str, registers->len);
}

static void put_thread(const Record *notes, const SceneThread *thread)
{
    GHashTable *facts = thread->captured->facts;
    const GString *registers = capture_fact(facts, "registers");
    const GString *info = capture_fact(facts, "siginfo");
    const uint64_t signal = info && info->len >= 4 ? space_decode(notes->space, info->str, 4) : 0;
    const bool is_linux = !notes->space->arch->bfd_lacks_linux_cores;
    g_autoptr(GByteArray) bytes = g_byte_array_new();

    if (!registers || registers->len == 0)
        return;
    (is_linux ? put_linux_status : put_self_describing_status)(&(Record){notes->space, bytes},
                                                               thread, signal, registers);
    put_note(notes, is_linux ? "CORE" : "FreeBSD", NT_PRSTATUS, bytes->data, bytes->len);
    put_fact_note(notes, NT_PRFPREG, facts, "fp-registers");
    put_fact_note(notes, NT_SIGINFO, facts, "siginfo");
}

typedef struct {
    uint32_t type, flags;
    uint64_t offset, address, file_size, memory_size;
} Segment;

static void put_segment(const Record *record, const Segment *segment)
{
    const bool is_wide = record->space->arch->word_size == 8;

    put(record, segment->type, 4);
    if (is_wide)
        put(record, segment->flags, 4);
    put_word(record, segment->offset);
    put_word(record, segment->address);
    put_word(record, 0);
    put_word(record, segment->file_size);
    put_word(record, segment->memory_size);
    if (!is_wide)
        put(record, segment->flags, 4);
    put_word(record, segment->type == PT_NOTE ? 4 : ALIGNMENT);
}

static void put_header(const Record *record, unsigned segments)
{
    const Space *space = record->space;
    const bool is_wide = space->arch->word_size == 8;
    const size_t size = is_wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);

    put_bytes(record, ELFMAG, SELFMAG);
    put_bytes(record,
              (uint8_t[]){is_wide ? ELFCLASS64 : ELFCLASS32,
                          space->is_big_endian ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT},
              3);
    pad_to(record, EI_NIDENT);
    put(record, ET_CORE, 2);
    put(record, space->arch->machine, 2);
    put(record, EV_CURRENT, 4);
    put_word(record, 0);
    put_word(record, size);
    put_word(record, 0);
    put(record, 0, 4);
    put(record, size, 2);
    put(record, is_wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr), 2);
    put(record, segments, 2);
    pad_to(record, size);
}

/* What is untouched stays a hole in the file, or is left for gdb to read from the module. */
static bool write_mapping(const SceneProcess *process, const Mapping *mapping, int file,
                          Segment *segment)
{
    const MemoryRun *run = capture_find_run(process->captured, mapping->start);
    const bool is_from_module = mapping->module && mapping->name[0] == '/';
    g_autofree uint8_t *block = g_malloc(WIRE_CHUNK);

    if (run && run->address < mapping->end)
        segment->file_size = segment->memory_size;
    else if (is_from_module && mapping->offset == 0) /* gdb knows a program by its headers */
        segment->file_size = ALIGNMENT;
    const uint64_t end = mapping->start + segment->file_size;

    for (uint64_t at = mapping->start, size; at < end; at += size) {
        if (!is_from_module) {
            if (!(run = capture_find_run(process->captured, at)) || run->address >= end)
                break;
            at = MAX(at, run->address);
        }
        size = MIN((is_from_module ? end : MIN(run->address + run->size, end)) - at, WIRE_CHUNK);
        if (space_read(process->space, at, block, size) &&
            pwrite(file, block, size, (off_t)(segment->offset + at - mapping->start)) !=
                (ssize_t)size)
            return false;
    }
    return true;
}

static bool write_core(const SceneThread *current, int file)
{
    const SceneProcess *process = current->process;
    const GArray *mappings = process->space->mappings;
    const unsigned count = MIN(mappings->len, PN_XNUM - 2);
    g_autoptr(GByteArray) head = g_byte_array_new();
    g_autoptr(GByteArray) note_bytes = g_byte_array_new();
    const Record headers = {process->space, head}, notes = {process->space, note_bytes};

    put_thread(&notes, current);
    for (guint i = 0; i < process->threads->len; i++)
        if (process->threads->pdata[i] != current)
            put_thread(&notes, process->threads->pdata[i]);
    put_fact_note(&notes, NT_AUXV, process->captured->facts, "auxv");
    put_header(&headers, count + 1);
    const uint64_t notes_offset = head->len + (count + 1) * sizeof(Elf64_Phdr);
    uint64_t end = (notes_offset + note_bytes->len + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;

    put_segment(&headers, &(Segment){PT_NOTE, 0, notes_offset, 0, note_bytes->len, 0});
    for (guint i = 0; i < count; i++) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        Segment segment = {PT_LOAD,
                           (mapping->is_readable ? PF_R : 0U) | (mapping->is_writable ? PF_W : 0U) |
                               (mapping->is_executable ? PF_X : 0U),
                           end,
                           mapping->start,
                           0,
                           mapping->end - mapping->start};

        if (!write_mapping(process, mapping, file, &segment))
            return false;
        put_segment(&headers, &segment);
        end += segment.file_size;
    }
    pad_to(&headers, notes_offset);
    put_bytes(&headers, note_bytes->data, note_bytes->len);
    return files_write_all(file, head->data, head->len) && ftruncate(file, (off_t)end) == 0;
}

/* Copies, because the next build replaces the program. */
static bool write_sysroot(const Space *space, const char *directory, GError **error)
{
    for (guint i = 0; i < space->mappings->len; i++) {
        const Mapping *mapping = &g_array_index(space->mappings, Mapping, i);

        if (!mapping->module || mapping->name[0] != '/' || mapping->offset != 0)
            continue;
        g_autofree char *inside = g_canonicalize_filename(mapping->name, "/");
        g_autofree char *path = g_build_filename(directory, "sysroot", inside, NULL);
        g_autofree char *parent = g_path_get_dirname(path);

        if (!files_make_directory(parent, 0777, error) ||
            !files_replace(path, (const char *)mapping->module->bytes,
                           (gssize)mapping->module->size, error))
            return false;
    }
    return true;
}

char *core_write(const SceneThread *current, const char *directory, GError **error)
{
    g_autofree char *path = g_build_filename(directory, "core", NULL);
    g_autofree char *program =
        g_canonicalize_filename(capture_text(current->process->captured->facts, "exe"), "/");
    g_auto(Descriptor) file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

    if (file < 0 || !write_core(current, file)) {
        fail_errno(error, ERROR_HARNESS, "write %s", path);
        unlink(path);
        return NULL;
    }
    return write_sysroot(current->process->space, directory, error)
               ? g_build_filename("sysroot", program, NULL)
               : NULL;
}
