#include "diagnose/processors.h"

#include <inttypes.h>
#include <string.h>

enum {
    ROUND_GAP_US = 3000,
    LONGEST_GAP_US = 16 * ROUND_GAP_US,
    PATIENCE_US = 5000000, /* in all, for samples with interrupts on; some kernels never give one */
    MAX_DEPTH = 48,
    BLOCK = 256
};

typedef struct {
    const KernelView *view;
    unsigned cpu;
    GHashTable *blocks; /* read since the processors were last stopped */
    Codebase *codebase;
    Space *space;
    int64_t patience_us;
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
static bool stop_once(Probe *probe, int gap_us, MonitorState *state)
{
    const KernelView *view = probe->view;

    if (probe->has_answered)
        command(probe, "cont");
    g_usleep((gulong)g_random_int_range(gap_us, 2 * gap_us));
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

/* QEMU tends to stop just as it delivers an interrupt, and on a busy host the guest may get no
 * further by the next stop. Such samples would outvote the code that was interrupted. */
static bool stop_again(Probe *probe, MonitorState *state)
{
    for (int gap_us = ROUND_GAP_US;; gap_us = MIN(2 * gap_us, LONGEST_GAP_US)) {
        if (!stop_once(probe, gap_us, state))
            return false;
        if (!state->masks_interrupts || probe->patience_us <= 0)
            return true;
        probe->patience_us -= gap_us * 3 / 2;
    }
}

static const char *function_of(const Probe *probe, const MonitorState *state)
{
    return space_function(probe->space, state->registers.pc).name;
}

/* Returns how many of the samples are in the most usual function, or 0 if QEMU does not answer. */
static unsigned find_usual_function(Probe *probe, const char **usual)
{
    const char *seen[PROCESSOR_SAMPLES];
    unsigned most = 0;

    for (unsigned round = 0; round < PROCESSOR_SAMPLES; round++) {
        MonitorState state;
        unsigned votes = 0;

        if (!stop_again(probe, &state))
            return 0;
        seen[round] = function_of(probe, &state);
        for (unsigned i = 0; i <= round; i++)
            votes += seen[i] == seen[round];
        if (votes > most) {
            most = votes;
            *usual = seen[round];
        }
    }
    return most;
}

/* Memory is read last, since on SPARC a failed read makes the guest itself take a fault. */
static bool add_cpu(Probe *probe, unsigned cpu, Json *threads)
{
    const char *usual = NULL;
    MonitorState state;

    probe->cpu = cpu;
    const unsigned votes = find_usual_function(probe, &usual);

    for (unsigned tries = 0; tries < PROCESSOR_SAMPLES; tries++) {
        if (votes == 0 || !stop_again(probe, &state))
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
        space,  has_panicked ? LONGEST_GAP_US : PATIENCE_US,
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
