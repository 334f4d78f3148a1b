#include "diagnose/scene.h"

#include "diagnose/finding.h"
#include "diagnose/waits.h"

#include <string.h>

/* An 8 MB stack of the smallest frames, and all threads together twice that. Then enough
 * to blame. */
enum {
    MAX_DEPTH = 600 * 1000,
    MAX_TOTAL_DEPTH = 2 * MAX_DEPTH,
    LEAST_DEPTH = 256,
    MAX_SAMPLE_DEPTH = 4096
};

static size_t read_run(SceneProcess *process, const MemoryRun *run, uint64_t address, void *bytes,
                       size_t length)
{
    const size_t block = sizeof process->last_read.bytes;

    if (address - process->last_read.address >= process->last_read.size) {
        const uint64_t size = MIN(run->address + run->size - address, block);

        process->last_read.address = address;
        process->last_read.size =
            capture_read(process->scene->capture, run, address, process->last_read.bytes, size)
                ? size
                : 0;
    }
    const uint64_t start = address - process->last_read.address;

    length = MIN(length, process->last_read.size - start);
    memcpy(bytes, process->last_read.bytes + start, length);
    return length;
}

/* Returns how much it could read from one source: the sample, the capture, or the mapped file. */
static size_t read_some(SceneProcess *process, uint64_t address, void *bytes, size_t length)
{
    const MemoryRun *sampled = process->sample ? &process->sample->stack : NULL;
    const MemoryRun *run = capture_find_run(process->captured, address);
    const Mapping *mapping = space_mapping(process->space, address);

    if (sampled && address - sampled->address < sampled->size)
        return read_run(process, sampled, address, bytes, length);
    if (run && run->address <= address)
        return read_run(process, run, address, bytes, length);
    if (!mapping || !mapping->is_readable)
        return 0;
    const uint64_t offset = mapping->offset + address - mapping->start;

    length = MIN(length, (run ? MIN(run->address, mapping->end) : mapping->end) - address);
    if (mapping->name[0] == '/' && mapping->module && offset < mapping->module->size) {
        length = MIN(length, mapping->module->size - offset);
        memcpy(bytes, mapping->module->bytes + offset, length);
        return length;
    }
    /* A full capture leaves out zeros; a peek leaves out nearly everything. */
    memset(bytes, 0, length);
    return process->scene->capture->reason == WIRE_CAPTURE_PEEK ? 0 : length;
}

static bool read_memory(const Space *space, uint64_t address, void *bytes, size_t length)
{
    for (size_t done = 0, got; done < length; done += got)
        if (!(got = read_some(space->source, address + done, (char *)bytes + done, length - done)))
            return false;
    return true;
}

const char *scene_status(const SceneThread *thread, const char *name)
{
    const size_t length = strlen(name);

    for (const char *line = capture_text(thread->captured->facts, "status"); line;
         line = strchr(line, '\n') ? strchr(line, '\n') + 1 : NULL)
        if (strncmp(line, name, length) == 0 && line[length] == ':')
            return line + length + 1 + (line[length + 1] == '\t');
    return "";
}

/* A thread that another process traces cannot be stopped, but /proc has these two registers. */
static bool registers_from_proc(const SceneThread *thread, Registers *registers)
{
    g_auto(GStrv) fields = g_strsplit(capture_text(thread->captured->facts, "syscall"), " ", 0);
    const guint count = g_strv_length(fields);
    const Space *space = thread->process->space;
    const Arch *arch = space->arch;

    if (count < 3)
        return false;
    *registers = (Registers){.pc = g_ascii_strtoull(fields[count - 1], NULL, 16)};
    registers->dwarf[arch->stack_pointer] = g_ascii_strtoull(fields[count - 2], NULL, 16);
    if (arch->load_spilled)
        arch->load_spilled(space, registers);
    return registers->pc != 0;
}

int64_t scene_stat_field(const SceneThread *thread, const char *fact, unsigned number)
{
    enum {
        NAME = 2
    };
    const char *field = strrchr(capture_text(thread->captured->facts, fact), ')');

    for (unsigned skipped = NAME; field && skipped < number; skipped++)
        field = strchr(field + 1, ' ');
    return field ? (int64_t)g_ascii_strtoull(field, NULL, 10) : 0;
}

/* /proc has the program counter of a thread that dumps core. */
static void replace_lost_registers(SceneThread *thread, Registers *registers)
{
    enum {
        STAT_PC = 30
    };
    const Space *space = thread->process->space;

    if (registers->pc != 0 || !space->arch->replace_lost)
        return;
    registers->pc = (uint64_t)scene_stat_field(thread, "stat", STAT_PC);
    thread->has_lost_calls = registers->pc != 0 && space->arch->replace_lost(space, registers);
}

static GArray *final_stack(SceneThread *thread, unsigned most)
{
    const GString *set = capture_fact(thread->captured->facts, "registers");
    const GArray *samples = thread->captured->samples;
    const Space *space = thread->process->space;
    GArray *stack = NULL;
    Registers registers;

    if ((set && arch_read_registers(space, set->str, set->len, &registers)) ||
        (samples->len == 0 && registers_from_proc(thread, &registers))) {
        registers.pc = crash_correct_pc(thread, registers.pc);
        replace_lost_registers(thread, &registers);
        stack = unwind(space, &registers, most);
    } else if (samples->len > 0) {
        stack =
            scene_unwind_sample(thread->process, &g_array_index(samples, Sample, samples->len - 1));
    }
    return stack ? stack : g_array_new(FALSE, FALSE, sizeof(Activation));
}

static void thread_free(void *data)
{
    SceneThread *thread = data;

    g_free(thread->name);
    g_free(thread->label);
    g_array_unref(thread->stack);
    wait_clear(&thread->wait);
    g_free(thread);
}

static void add_thread(SceneProcess *process, const CapturedThread *captured, unsigned *depth_left)
{
    SceneThread *thread = g_new(SceneThread, 1);

    *thread = (SceneThread){.process = process, .captured = captured, .tid = captured->tid};
    const char *name = scene_status(thread, "Name");

    thread->name = g_strndup(name, strcspn(name, "\n"));
    thread->label =
        g_strdup_printf("%s %u (%s)", process->captured->threads->len > 1 ? "thread" : "process",
                        thread->tid, thread->name);
    thread->state = *scene_status(thread, "State");
    thread->sleeps = g_ascii_strtoull(scene_status(thread, "voluntary_ctxt_switches"), NULL, 10);
    thread->stack = final_stack(thread, CLAMP(*depth_left, LEAST_DEPTH, MAX_DEPTH));
    *depth_left -= MIN(*depth_left, thread->stack->len);
    process->parent = (uint32_t)g_ascii_strtoull(scene_status(thread, "PPid"), NULL, 10);
    g_ptr_array_add(process->threads, thread);
    g_ptr_array_add(process->scene->threads, thread);
    g_hash_table_insert(process->scene->threads_by_id, GUINT_TO_POINTER(thread->tid), thread);
}

static void process_free(void *data)
{
    SceneProcess *process = data;

    g_ptr_array_unref(process->threads);
    space_free(process->space);
    g_free(process);
}

static void add_process(Scene *scene, const CapturedProcess *captured, const Arch *arch,
                        unsigned *depth_left)
{
    SceneProcess *process = g_new0(SceneProcess, 1);
    Space *space =
        space_new(arch, scene->target->facts.is_big_endian, capture_text(captured->facts, "maps"),
                  capture_text(captured->facts, "perf-map"));
    const guint count = space->mappings->len;

    if (arch->compat && count > 0 &&
        g_array_index(space->mappings, Mapping, count - 1).start <= UINT32_MAX)
        space->arch = arch->compat;
    space->read = read_memory;
    space->source = process;
    process->scene = scene;
    process->captured = captured;
    process->pid = captured->pid;
    process->space = space;
    process->threads = g_ptr_array_new_with_free_func(thread_free);
    codebase_fill(scene->codebase, space);
    for (guint i = 0; i < captured->threads->len; i++) {
        const CapturedThread *thread = captured->threads->pdata[i];

        if (capture_fact(thread->facts, "status")) /* or else it ended during the sampling */
            add_thread(process, thread, depth_left);
    }
    g_ptr_array_add(scene->processes, process);
}

static int compare_threads(const void *left, const void *right)
{
    const SceneThread *one = *(SceneThread *const *)left, *other = *(SceneThread *const *)right;

    return one->process != other->process ? (int)(one->process->pid - other->process->pid)
                                          : (int)(one->tid - other->tid);
}

Scene *scene_new(const Capture *capture, const CodeSource *source)
{
    const Arch *arch = arch_of_kernel(source->target);
    unsigned depth_left = MAX_TOTAL_DEPTH;

    if (!arch)
        return NULL;
    Scene *scene = g_new(Scene, 1);

    *scene = (Scene){.capture = capture,
                     .target = source->target,
                     .codebase = codebase_new(source, capture->facts),
                     .processes = g_ptr_array_new_with_free_func(process_free),
                     .threads = g_ptr_array_new(),
                     .threads_by_id = g_hash_table_new(NULL, NULL)};
    for (guint i = 0; i < capture->processes->len; i++)
        add_process(scene, capture->processes->pdata[i], arch, &depth_left);
    g_ptr_array_sort(scene->threads, compare_threads);
    waits_decode(scene);
    return scene;
}

void scene_free(Scene *scene)
{
    g_hash_table_unref(scene->threads_by_id);
    g_ptr_array_unref(scene->threads);
    g_ptr_array_unref(scene->processes);
    codebase_free(scene->codebase);
    g_free(scene);
}

SceneThread *scene_thread(const Scene *scene, uint32_t tid)
{
    return g_hash_table_lookup(scene->threads_by_id, GUINT_TO_POINTER(tid));
}

SceneThread *scene_main_thread(const SceneProcess *process)
{
    SceneThread *leader = scene_thread(process->scene, process->pid);

    for (guint i = 0; (!leader || leader->state == 'Z') && i < process->threads->len; i++)
        leader = process->threads->pdata[i];
    return leader;
}

SceneProcess *scene_main_process(const Scene *scene)
{
    const SceneThread *leader = scene_thread(scene, scene->capture->main_pid);

    if (!leader && scene->threads->len > 0)
        leader = scene->threads->pdata[0];
    return leader ? leader->process : NULL;
}

GArray *scene_unwind_sample(SceneProcess *process, const Sample *sample)
{
    gsize size;
    const void *set = g_bytes_get_data(sample->registers, &size);
    Registers registers;

    if (!arch_read_registers(process->space, set, size, &registers))
        return NULL;
    process->sample = sample;
    process->last_read.size = 0;
    GArray *stack = unwind(process->space, &registers, MAX_SAMPLE_DEPTH);

    process->sample = NULL;
    process->last_read.size = 0;
    return stack;
}

Frame scene_blame(const SceneThread *thread)
{
    return frames_blame(thread->process->scene->codebase, thread->process->space, thread->stack, 0);
}
