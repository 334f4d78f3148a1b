#include "diagnose/processors.h"

#include <inttypes.h>
#include <string.h>

enum {
    WANTED_SAMPLES = 8,
    MAX_STOPS = 256, /* on a host with 15 threads to a core, about one in ten is of use */
    LEAST_GAP_US = 300,
    MOST_GAP_US = 4000,
    MAX_DEPTH = 48,
    BLOCK = 256
};

typedef struct {
    const KernelView *view;
    unsigned cpu;
    GHashTable *blocks; /* read since the processors were last stopped */
    Codebase *codebase;
    Space *space;
    unsigned most_stops;
    bool has_answered;
} Probe;

/* Lines of "ADDRESS: 0x00 0x01 ..."; NULL where nothing is mapped. */
static uint8_t *fetch_block(const Probe *probe, uint64_t address)
{
    g_autofree char *command = g_strdup_printf("x /%dbx 0x%" PRIx64, BLOCK, address);
    g_autofree char *reply = probe->view->monitor(probe->view->data, probe->cpu, command);
    g_autofree uint8_t *block = g_malloc(BLOCK);
    size_t count = 0;

    for (const char *next = reply; next && count < BLOCK && (next = strstr(next, " 0x")); next++)
        block[count++] = (uint8_t)g_ascii_strtoull(next, NULL, 16);
    return count == BLOCK ? g_steal_pointer(&block) : NULL;
}

static bool read_guest(const Space *space, uint64_t address, void *bytes, size_t length)
{
    const Probe *probe = space->source;

    for (size_t i = 0; i < length; i++) {
        const uint64_t start = (address + i) / BLOCK * BLOCK;
        void *block;

        if (!g_hash_table_lookup_extended(probe->blocks, &start, NULL, &block))
            module_table_add(probe->blocks, start, block = fetch_block(probe, start));
        if (!block)
            return false;
        ((uint8_t *)bytes)[i] = ((const uint8_t *)block)[(address + i) % BLOCK];
    }
    return true;
}

static bool is_timer_entry(const char *name)
{
    return name && strstr(name, "ecrementer");
}

static void command(const Probe *probe, const char *text)
{
    g_free(probe->view->monitor(probe->view->data, probe->cpu, text));
}

/* Lets the guest run for a moment and stops it again. */
static bool stop_again(Probe *probe, MonitorState *state)
{
    const KernelView *view = probe->view;

    if (probe->has_answered)
        command(probe, "cont");
    g_usleep((gulong)g_random_int_range(LEAST_GAP_US, MOST_GAP_US));
    g_autofree char *stopped = view->monitor(view->data, probe->cpu, "stop");
    g_autofree char *text =
        stopped ? view->monitor(view->data, probe->cpu, "info registers") : NULL;

    *state = (MonitorState){0};
    if (!text || !probe->space->arch->read_monitor(text, state))
        return false;
    probe->has_answered = true;
    const Symbol function = space_function(probe->space, state->registers.pc);

    if (state->interrupted_pc && function.start == state->registers.pc &&
        is_timer_entry(function.name)) {
        state->registers.pc = state->interrupted_pc;
        state->masks_interrupts = false;
    }
    return true;
}

static const char *function_of(const Probe *probe, const MonitorState *state)
{
    return space_function(probe->space, state->registers.pc).name;
}

/* The function of each sample, or NULL if QEMU does not answer. QEMU tends to stop just as it
 * delivers an interrupt, on a busy host nearly always. So samples with interrupts masked count only
 * if there are no others. */
static GPtrArray *sample_functions(Probe *probe)
{
    g_autoptr(GPtrArray) unmasked = g_ptr_array_new();
    g_autoptr(GPtrArray) all = g_ptr_array_new();

    while (unmasked->len < WANTED_SAMPLES && all->len < probe->most_stops) {
        MonitorState state;

        if (!stop_again(probe, &state))
            return NULL;
        void *const function = (void *)(uintptr_t)function_of(probe, &state);

        g_ptr_array_add(all, function);
        if (!state.masks_interrupts)
            g_ptr_array_add(unmasked, function);
    }
    return g_ptr_array_ref(unmasked->len > 0 ? unmasked : all);
}

/* Returns how often it occurs. */
static unsigned find_usual(const GPtrArray *functions, const char **usual)
{
    unsigned most = 0;

    for (guint i = 0; i < functions->len; i++) {
        unsigned votes = 0;

        for (guint j = i; j < functions->len; j++)
            votes += functions->pdata[j] == functions->pdata[i];
        if (votes > most) {
            most = votes;
            *usual = functions->pdata[i];
        }
    }
    return most;
}

/* Memory is read last, since on SPARC a failed read makes the guest itself take a fault. */
static bool add_cpu(Probe *probe, unsigned cpu, Json *threads)
{
    probe->cpu = cpu;
    g_autoptr(GPtrArray) functions = sample_functions(probe);
    const char *usual = NULL;
    MonitorState state = {0};

    if (!functions)
        return false;
    const unsigned votes = find_usual(functions, &usual);

    for (unsigned stops = 0; stops < probe->most_stops; stops++) {
        if (!stop_again(probe, &state))
            return false;
        if (function_of(probe, &state) == usual && !state.trusted_frames)
            break;
    }
    g_hash_table_remove_all(probe->blocks);
    const unsigned depth = !space_is_code(probe->space, state.registers.pc) ? 1
                           : state.trusted_frames                           ? state.trusted_frames
                                                                            : MAX_DEPTH;
    g_autoptr(GArray) stack = unwind(probe->space, &state.registers, depth);
    Json *thread = json_append(threads, json_object_new_object());

    json_set_integer(thread, "pid", 0);
    json_set_integer(thread, "tid", cpu);
    json_set_format(thread, "name", "cpu%u", cpu);
    json_set_text(thread, "state", "kernel");
    json_set_integer(thread, "samples", votes);
    json_set_integer(thread, "rounds", functions->len);
    json_set_text(thread, "usually_in", usual);
    json_set(thread, "frames", frames_to_json(probe->codebase, probe->space, stack, SIZE_MAX));
    return true;
}

static char *find_vmlinux(const char *guest_path, const void *view)
{
    (void)guest_path;
    return g_strdup(((const KernelView *)view)->vmlinux);
}

bool processors_sample(const KernelView *view, bool has_panicked, Json *threads)
{
    const Arch *arch = arch_of_kernel(view->target);
    Module *kernel = arch ? module_open(view->vmlinux) : NULL;

    if (!kernel)
        return false;
    g_autofree char *maps =
        g_strdup_printf("%" PRIx64 "-%" PRIx64 " r-xp 0 0:0 0 /vmlinux", kernel->low, kernel->high);
    g_autoptr(Space) space = space_new(arch, view->target->facts.is_big_endian, maps, "");
    g_autoptr(GHashTable) blocks = module_table_new(g_free);
    Probe probe = {
        view,   0,
        blocks, codebase_new(&(CodeSource){view->target, find_vmlinux, view, NULL}, NULL),
        space,  has_panicked ? 2 * WANTED_SAMPLES : MAX_STOPS,
        false};
    bool answers = space->mappings->len > 0;

    space->read = read_guest;
    space->source = &probe;
    if (answers)
        space_place_module(space, 0, kernel);
    for (unsigned cpu = 0; answers && cpu < view->cpus; cpu++)
        answers = add_cpu(&probe, cpu, threads);
    codebase_free(probe.codebase);
    module_free(kernel);
    return answers;
}
