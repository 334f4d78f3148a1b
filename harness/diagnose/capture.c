#include "diagnose/capture.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

/* Evidence past these is dropped, which blurs a diagnosis and never changes a verdict. */
enum {
    MAX_KEPT_BYTES = 64 << 20,
    MAX_THREADS = 8192,
    ENTRY_OVERHEAD = 128
};

static const int64_t MAX_SPOOL_SIZE = INT64_C(4) << 30;

static void fact_free(void *fact)
{
    g_string_free(fact, TRUE);
}

static GHashTable *facts_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, fact_free);
}

static void sample_clear(void *sample)
{
    g_bytes_unref(((Sample *)sample)->registers);
}

static void thread_free(void *data)
{
    CapturedThread *thread = data;

    g_hash_table_unref(thread->facts);
    g_array_unref(thread->samples);
    g_free(thread);
}

static void process_free(void *data)
{
    CapturedProcess *process = data;

    g_hash_table_unref(process->facts);
    g_ptr_array_unref(process->threads);
    g_array_unref(process->memory);
    g_free(process);
}

Capture *capture_new(WireReader *begin)
{
    Capture *capture = g_new0(Capture, 1);
    g_autofree char *name = g_build_filename(g_get_tmp_dir(), "archrig-XXXXXX", NULL);

    capture->reason = (WireCaptureReason)wire_get_u32(begin);
    capture->main_pid = wire_get_u32(begin);
    capture->facts = facts_new();
    capture->processes = g_ptr_array_new_with_free_func(process_free);
    capture->threads_by_id = g_hash_table_new(NULL, NULL);
    capture->spool = g_mkstemp_full(name, O_RDWR | O_CLOEXEC, 0600);
    if (capture->spool >= 0)
        unlink(name);
    else
        capture->spool_failure = errno;
    return capture;
}

void capture_free(Capture *capture)
{
    g_hash_table_unref(capture->facts);
    g_hash_table_unref(capture->threads_by_id);
    g_ptr_array_unref(capture->processes);
    if (capture->spool >= 0)
        close(capture->spool);
    g_free(capture);
}

static CapturedProcess *process_for(Capture *capture, uint32_t pid)
{
    for (guint i = capture->processes->len; i-- > 0;)
        if (((CapturedProcess *)capture->processes->pdata[i])->pid == pid)
            return capture->processes->pdata[i];
    CapturedProcess *process = g_new(CapturedProcess, 1);

    *process = (CapturedProcess){pid, facts_new(), g_ptr_array_new_with_free_func(thread_free),
                                 g_array_new(FALSE, FALSE, sizeof(MemoryRun))};
    g_ptr_array_add(capture->processes, process);
    return process;
}

static CapturedThread *thread_for(Capture *capture, uint32_t pid, uint32_t tid)
{
    CapturedThread *thread = g_hash_table_lookup(capture->threads_by_id, GUINT_TO_POINTER(tid));

    if (thread)
        return thread;
    thread = g_new(CapturedThread, 1);
    *thread = (CapturedThread){tid, facts_new(), g_array_new(FALSE, FALSE, sizeof(Sample))};
    g_array_set_clear_func(thread->samples, sample_clear);
    g_ptr_array_add(process_for(capture, pid)->threads, thread);
    g_hash_table_insert(capture->threads_by_id, GUINT_TO_POINTER(tid), thread);
    return thread;
}

/* Threads and processes are apart, so that a crowd of threads leaves room for their memory. */
static bool has_room(Capture *capture, const WireReader *fields, uint32_t tid, size_t bytes)
{
    const bool is_crowded = capture->processes->len > MAX_THREADS ||
                            (tid && g_hash_table_size(capture->threads_by_id) >= MAX_THREADS &&
                             !g_hash_table_contains(capture->threads_by_id, GUINT_TO_POINTER(tid)));

    if (fields->failed || is_crowded || capture->kept_bytes + bytes > MAX_KEPT_BYTES) {
        capture->has_dropped = true;
        return false;
    }
    capture->kept_bytes += bytes + ENTRY_OVERHEAD;
    return true;
}

static void add_fact(Capture *capture, WireReader *fields)
{
    const uint32_t pid = wire_get_u32(fields), tid = wire_get_u32(fields);
    const char *name = wire_get_string(fields);
    const WireBytes bytes = wire_get_bytes(fields);

    if (!has_room(capture, fields, tid, bytes.length + strlen(name)))
        return;
    GHashTable *facts = !pid  ? capture->facts
                        : tid ? thread_for(capture, pid, tid)->facts
                              : process_for(capture, pid)->facts;
    GString *fact = g_hash_table_lookup(facts, name);

    if (!fact)
        g_hash_table_insert(facts, g_strdup(name), fact = g_string_new(NULL));
    g_string_append_len(fact, (const char *)bytes.data, (gssize)bytes.length);
}

static MemoryRun spool_run(Capture *capture, WireReader *fields)
{
    const uint64_t address = wire_get_u64(fields);
    const WireBytes bytes = wire_get_bytes(fields);
    const MemoryRun run = {address, bytes.length, capture->spool_size};

    capture->has_dropped |= capture->spool_size > MAX_SPOOL_SIZE;
    if (address + bytes.length < address || capture->spool_size > MAX_SPOOL_SIZE ||
        capture->spool_failure)
        return (MemoryRun){0};
    errno = ENOSPC; /* if it is cut short */
    if (pwrite(capture->spool, bytes.data, bytes.length, run.offset) != (ssize_t)bytes.length) {
        capture->spool_failure = errno;
        return (MemoryRun){0};
    }
    capture->spool_size += (int64_t)bytes.length;
    return run;
}

static void add_memory(Capture *capture, WireReader *fields)
{
    const uint32_t pid = wire_get_u32(fields);
    const MemoryRun run = spool_run(capture, fields);

    if (run.size == 0 || !has_room(capture, fields, 0, 0))
        return;
    CapturedProcess *process = process_for(capture, pid);

    if (!capture_find_run(process, run.address)) /* they arrive in order */
        g_array_append_val(process->memory, run);
}

static void add_sample(Capture *capture, WireReader *fields)
{
    const uint32_t pid = wire_get_u32(fields), tid = wire_get_u32(fields);
    const uint32_t round = wire_get_u32(fields);
    const WireBytes registers = wire_get_bytes(fields);
    const MemoryRun stack = spool_run(capture, fields);

    if (tid && has_room(capture, fields, tid, registers.length))
        g_array_append_vals(thread_for(capture, pid, tid)->samples,
                            &(Sample){round, g_bytes_new(registers.data, registers.length), stack},
                            1);
}

Sample capture_borrow_sample(Capture *capture, WireReader *fields)
{
    wire_get_u32(fields); /* pid */
    wire_get_u32(fields); /* tid */
    const uint32_t round = wire_get_u32(fields);
    const WireBytes registers = wire_get_bytes(fields);
    const MemoryRun stack = spool_run(capture, fields);

    capture->spool_size -= (int64_t)stack.size;
    return (Sample){round, g_bytes_new(registers.data, registers.length), stack};
}

bool capture_add(Capture *capture, WireMessage *message)
{
    WireReader *fields = &message->payload;

    if (message->type == WIRE_FACT) {
        add_fact(capture, fields);
    } else if (message->type == WIRE_MEMORY) {
        add_memory(capture, fields);
    } else if (message->type == WIRE_SAMPLE) {
        add_sample(capture, fields);
    } else if (message->type == WIRE_CAPTURE_END) {
        capture->rounds = wire_get_u32(fields);
        capture->sampling_ms = wire_get_u32(fields);
        capture->is_complete = true;
    } else {
        return false;
    }
    return !fields->failed;
}

const GString *capture_fact(GHashTable *facts, const char *name)
{
    return g_hash_table_lookup(facts, name);
}

const char *capture_text(GHashTable *facts, const char *name)
{
    const GString *fact = capture_fact(facts, name);

    return fact ? fact->str : "";
}

const MemoryRun *capture_find_run(const CapturedProcess *process, uint64_t address)
{
    const MemoryRun *runs = (const MemoryRun *)(void *)process->memory->data;
    guint low = 0, high = process->memory->len;

    while (low < high) {
        const guint middle = low + (high - low) / 2;

        if (runs[middle].address + runs[middle].size <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < process->memory->len ? &runs[low] : NULL;
}

bool capture_read(const Capture *capture, const MemoryRun *run, uint64_t address, void *bytes,
                  size_t length)
{
    const uint64_t start = address - run->address;

    return start <= run->size && length <= run->size - start &&
           pread(capture->spool, bytes, length, run->offset + (int64_t)start) == (ssize_t)length;
}
