/* A wedged or panicked kernel, from its console and from QEMU's view of its processors. */
#include "diagnose/finding.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    ROUNDS = 8,
    MAX_TRIES = 100,
    ROUND_GAP_US = 3000,
    MAX_DEPTH = 48,
    BLOCK = 256
};

typedef struct {
    const KernelView *view;
    unsigned cpu;
    GHashTable *blocks; /* read since the processors were last stopped */
    Codebase *codebase;
    Space *space;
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

/* QEMU tends to stop just as it delivers an interrupt, at the first instruction of the handler. */
static GArray *sample_cpu(Probe *probe, unsigned cpu, bool *is_in_trap)
{
    const KernelView *view = probe->view;
    g_autofree char *text = view->monitor(view->data, cpu, "info registers");
    MonitorState state = {0};

    probe->cpu = cpu;
    g_hash_table_remove_all(probe->blocks);
    if (!text || !probe->space->arch->read_monitor(text, &state))
        return NULL;
    const Symbol function = space_function(probe->space, state.registers.pc);

    if (state.interrupted_pc && function.start == state.registers.pc &&
        is_timer_entry(function.name))
        state.registers.pc = state.interrupted_pc;
    *is_in_trap = state.is_in_trap;
    const bool is_in_kernel = space_is_code(probe->space, state.registers.pc);

    return unwind(probe->space, &state.registers,
                  !is_in_kernel          ? 1
                  : state.trusted_frames ? state.trusted_frames
                                         : MAX_DEPTH);
}

static const char *top_function(const Probe *probe, const GArray *stack)
{
    return space_function(probe->space, g_array_index(stack, Activation, 0).pc).name;
}

/* Interrupts may still come, so the sample to show is one in the most usual function. */
static bool add_cpu(Probe *probe, unsigned cpu, Json *threads)
{
    const KernelView *view = probe->view;
    g_autoptr(GPtrArray) stacks = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    const GArray *usual = NULL;
    guint most = 0;

    for (unsigned tries = 0; stacks->len < ROUNDS; tries++) {
        g_autofree char *stopped = view->monitor(view->data, cpu, "stop");
        bool is_in_trap = false;
        g_autoptr(GArray) stack = stopped ? sample_cpu(probe, cpu, &is_in_trap) : NULL;

        if (!stack)
            return false;
        if (!is_in_trap || tries >= MAX_TRIES)
            g_ptr_array_add(stacks, g_steal_pointer(&stack));
        g_free(view->monitor(view->data, cpu, "cont"));
        g_usleep(ROUND_GAP_US + (gulong)g_random_int_range(0, ROUND_GAP_US));
    }
    for (guint i = 0; i < stacks->len; i++) {
        const GArray *stack = stacks->pdata[i];
        guint votes = 0;

        for (guint j = 0; j < stacks->len; j++)
            votes += top_function(probe, stack) == top_function(probe, stacks->pdata[j]);
        if (votes > most || (usual && votes == most && stack->len > usual->len)) {
            most = votes;
            usual = stack;
        }
    }
    Json *thread = json_append(threads, json_object_new_object());

    json_set_integer(thread, "pid", 0);
    json_set_integer(thread, "tid", cpu);
    json_set_format(thread, "name", "cpu%u", cpu);
    json_set_text(thread, "state", "kernel");
    json_set_integer(thread, "samples", most);
    json_set(thread, "frames", frames_to_json(probe->codebase, probe->space, usual));
    return true;
}

static char *find_vmlinux(const char *guest_path, const void *view)
{
    (void)guest_path;
    return g_strdup(((const KernelView *)view)->vmlinux);
}

static bool sample_cpus(const KernelView *view, Json *threads)
{
    const Arch *arch = arch_of_kernel(view->target);
    Module *kernel = arch ? module_open(view->vmlinux) : NULL;

    if (!kernel)
        return false;
    g_autofree char *maps =
        g_strdup_printf("%" PRIx64 "-%" PRIx64 " r-xp 0 0:0 0 /vmlinux", kernel->low, kernel->high);
    g_autoptr(Space) space = space_new(arch, view->target->facts.is_big_endian, maps, "");
    g_autoptr(GHashTable) blocks = module_table_new(g_free);
    Probe probe = {view, 0, blocks,
                   codebase_new(&(CodeSource){view->target, find_vmlinux, view}, NULL), space};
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

/* The kernel's own trace, less its guesses and the code that prints it. */
static Json *trace_from_console(const char *console)
{
    g_autoptr(GRegex) entry =
        g_regex_new("(?<!\\? )(?<![\\w.])\\.?(?!dump_stack|show_|panic\\+|vpanic|die\\+|oops_end)"
                    "([A-Za-z_]\\w*)[\\w.]*\\+0x[0-9a-f]+/0x",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    Json *frames = json_object_new_array();

    g_regex_match(entry, console, 0, &match);
    for (; g_match_info_matches(match) && json_length(frames) < MAX_DEPTH;
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);

        if (json_has_text(json_at(frames, json_length(frames) - 1), "function", name))
            continue;
        Json *frame = json_append(frames, json_object_new_object());

        json_set_text(frame, "function", name);
        json_set_text(frame, "file", NULL);
        json_set(frame, "line", NULL);
        json_set_text(frame, "module", "vmlinux");
    }
    return frames;
}

static const char *first_function(const Json *thread)
{
    return json_get_text(json_at(json_get(thread, "frames"), 0), "function");
}

/* The kernel prints a trace for an oops, but none when panic() is called outright. */
static const char *caller_of_panic(const Json *threads)
{
    for (size_t i = 0; i < json_length(threads); i++) {
        const Json *frames = json_get(json_at(threads, i), "frames");

        for (size_t j = 0; j < json_length(frames); j++)
            if (json_has_text(json_at(frames, j), "function", "panic"))
                return json_get_text(json_at(frames, j + 1), "function");
    }
    return NULL;
}

static bool is_idle(const Json *thread)
{
    const Json *frames = json_get(thread, "frames");

    for (size_t i = 0; i < json_length(frames); i++)
        if (strstr(json_get_text_or_empty(json_at(frames, i), "function"), "idle"))
            return true;
    return false;
}

static void explain_wedge(const Json *threads, double silent_seconds, Json *diagnosis)
{
    const Json *busy = json_at(threads, 0);
    g_autofree char *silence = text_duration(silent_seconds);

    for (size_t i = json_length(threads); i-- > 0;)
        if (!is_idle(json_at(threads, i)))
            busy = json_at(threads, i);
    const char *function = first_function(busy);

    finding_set(diagnosis, "kernel", NULL, NULL,
                "The guest answered nothing for %s, and %s was %s%s in %" G_GINT64_FORMAT
                " of %d samples taken from outside%s.",
                silence, json_get_text_or_empty(busy, "name"),
                function ? "in the kernel's " : "outside the kernel", function ? function : "",
                json_get_integer(busy, "samples"), ROUNDS,
                function && !is_idle(busy) ? ", which suggests that the kernel is stuck there"
                                           : "");
    json_set_text(diagnosis, "culprit", function);
}

Json *diagnose_kernel(const KernelView *view, const char *console, double silent_seconds)
{
    static const char marker[] = "Kernel panic - not syncing: ";
    g_autoptr(Json) diagnosis = diagnose_plainly("kernel", "");
    Json *threads = json_get(diagnosis, "threads");
    const char *panic = strstr(console, marker);

    if (!panic) {
        if (!sample_cpus(view, threads))
            return NULL;
        explain_wedge(threads, silent_seconds, diagnosis);
        return g_steal_pointer(&diagnosis);
    }
    g_autoptr(Json) trace = json_object_new_object();

    json_set_integer(trace, "pid", 0);
    json_set_integer(trace, "tid", 0);
    json_set_text(trace, "name", "the kernel's own trace");
    json_set_text(trace, "state", "kernel");
    if (json_length(json_set(trace, "frames", trace_from_console(console))) > 0)
        json_append(threads, json_object_get(trace));
    sample_cpus(view, threads);
    const char *function = first_function(trace) ? first_function(trace) : caller_of_panic(threads);

    panic += strlen(marker);
    finding_set(diagnosis, "kernel", NULL, NULL, "The guest's kernel panicked%s%s: %.*s.",
                function ? " in " : "", function ? function : "", (int)strcspn(panic, "\n"), panic);
    json_set_text(diagnosis, "culprit", function);
    return g_steal_pointer(&diagnosis);
}
