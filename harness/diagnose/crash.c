/* A crash: the signal, its cause, and the instruction and registers that led to it. */
#include "diagnose/finding.h"

#include "diagnose/listing.h"

#include <inttypes.h>
#include <string.h>

enum {
    CODE_OFFSET = 8,
    SENT_BY_KERNEL = 0x80,
    STACK_REACH = 1 << 20,
    CONTEXT = 3
};

typedef struct {
    const char *name;
    int32_t code;
    uint64_t address; /* of the fault */
    uint32_t sender;
    bool is_fault;
} Signal;

SceneThread *crash_find_thread(const Scene *scene)
{
    for (guint i = 0; i < scene->threads->len; i++) {
        SceneThread *thread = scene->threads->pdata[i];

        if (capture_fact(thread->captured->facts, "signal"))
            return thread;
    }
    return NULL;
}

static bool is_fault_signal(const char *name)
{
    static const char *const faults[] = {"SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGTRAP", NULL};

    return g_strv_contains(faults, name);
}

/* siginfo_t starts with three ints and then, aligned to a word, the address or the sender. */
static Signal read_signal(const SceneThread *thread)
{
    const Space *space = thread->process->space;
    const GString *info = capture_fact(thread->captured->facts, "siginfo");
    const size_t word = space->arch->word_size, details = word == 8 ? 16 : 12;
    Signal signal = {.name = capture_text(thread->captured->facts, "signal")};

    if (info && info->len >= details + word) {
        signal.code = (int32_t)space_decode(space, info->str + CODE_OFFSET, 4);
        signal.address = space_decode(space, info->str + details, word);
        signal.sender = (uint32_t)space_decode(space, info->str + details, 4);
    }
    signal.is_fault =
        signal.code > 0 && signal.code != SENT_BY_KERNEL && is_fault_signal(signal.name);
    return signal;
}

uint64_t crash_correct_pc(const SceneThread *thread, uint64_t pc)
{
    const Signal signal = read_signal(thread);
    const bool has_passed =
        thread->process->space->arch->passes_illegal_instruction && signal.is_fault &&
        (strcmp(signal.name, "SIGILL") == 0 || strcmp(signal.name, "SIGFPE") == 0);

    return has_passed ? signal.address : pc;
}

static const char *name_code(const Signal *signal)
{
    static const struct {
        const char *signal;
        const char *causes[9]; /* by si_code, from 1 */
    } table[] = {
        {"SIGSEGV",
         {"an access to unmapped memory", "an access that the page's protection forbids"}},
        {"SIGBUS", {"a misaligned access", "an access past the end of a mapped file"}},
        {"SIGILL",
         {"an illegal instruction", "an illegal instruction", "an illegal addressing mode",
          "an illegal trap", "a privileged instruction", "a privileged register"}},
        {"SIGFPE",
         {"an integer division by zero", "an integer overflow", "a floating-point division by zero",
          "a floating-point overflow", "a floating-point underflow", "an inexact result",
          "an invalid floating-point operation"}},
        {"SIGTRAP", {"a trap instruction", "a trace trap"}},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        if (strcmp(table[i].signal, signal->name) == 0 &&
            signal->code <= (int32_t)G_N_ELEMENTS(table[i].causes) &&
            table[i].causes[signal->code - 1])
            return table[i].causes[signal->code - 1];
    return "a fault";
}

/* The stack pointer has left its stack, or the fault is just beyond it. */
static bool has_overflowed(const SceneThread *thread, const Signal *signal)
{
    const Space *space = thread->process->space;
    const uint64_t top =
        g_array_index(thread->stack, Activation, 0).stack_pointer + space->arch->stack_bias;
    const Mapping *stack = space_mapping(space, top);

    if (strcmp(signal->name, "SIGSEGV") != 0 && strcmp(signal->name, "SIGILL") != 0)
        return false;
    if (!stack || !stack->is_writable)
        return thread->stack->len > 1 || thread->has_lost_calls;
    return signal->is_fault && signal->address < stack->start &&
           top - signal->address < STACK_REACH;
}

static char *describe_cause(const SceneThread *thread, const Signal *signal)
{
    const Space *space = thread->process->space;
    const SceneThread *sender = scene_thread(thread->process->scene, signal->sender);

    if (signal->code <= 0 && signal->sender == thread->process->pid)
        return g_strdup(strcmp(signal->name, "SIGABRT") == 0
                            ? "raised by the program itself, as abort() does"
                            : "raised by the program itself");
    if (signal->code <= 0)
        return sender ? g_strdup_printf("sent by %s", sender->label)
                      : g_strdup_printf("sent by process %u", signal->sender);
    if (thread->stack->len > 0) {
        const uint64_t pc = g_array_index(thread->stack, Activation, 0).pc;

        if (!space_is_code(space, pc))
            return g_strdup_printf("a jump to address 0x%" PRIx64 ", where there is no code", pc);
        if (has_overflowed(thread, signal))
            return g_strdup_printf(
                "a stack overflow %u calls deep%s", thread->stack->len,
                thread->has_lost_calls ? ", not counting a few whose registers were lost" : "");
    }
    if (!signal->is_fault)
        return g_strdup("sent by the kernel");
    if (strcmp(signal->name, "SIGSEGV") != 0 && strcmp(signal->name, "SIGBUS") != 0)
        return g_strdup(name_code(signal));
    g_autofree char *name = space_name_address(space, signal->address);

    return g_strdup_printf("%s at %s", name_code(signal), name);
}

static Json *registers_to_json(const SceneThread *thread)
{
    const Space *space = thread->process->space;
    const GString *set = capture_fact(thread->captured->facts, "registers");
    g_auto(GStrv) names = g_strsplit(space->arch->register_names, " ", 0);
    const size_t word = space->arch->word_size;
    Json *object = json_object_new_object();

    for (size_t i = 0; set && names[i] && (i + 1) * word <= set->len; i++)
        if (names[i][0] != '-')
            json_set_format(object, names[i], "0x%" PRIx64,
                            space_decode(space, set->str + i * word, word));
    return object;
}

static void add_instruction(const SceneThread *thread, Json *evidence)
{
    const uint64_t pc = g_array_index(thread->stack, Activation, 0).pc;
    g_autoptr(GArray) instructions =
        listing_around(thread->process->space, thread->process->scene->target, pc);
    g_autoptr(GArray) marked = g_array_new(FALSE, FALSE, sizeof pc);
    const int index = listing_find(instructions, pc);

    if (index < 0)
        return;
    g_array_append_val(marked, pc);
    json_set_text(evidence, "instruction", g_array_index(instructions, Instruction, index).text);
    json_set(evidence, "disassembly",
             listing_instructions_to_json(instructions, (guint)MAX(index - CONTEXT, 0),
                                          (guint)index + 1, marked));
}

/* A runtime's handler for a fault often ends by raising it again, and is not to blame. */
static Frame find_blame(const SceneThread *thread, const Signal *signal)
{
    const bool is_raised_fault = signal->code <= 0 && is_fault_signal(signal->name);

    for (guint i = 0; is_raised_fault && i + 1 < thread->stack->len; i++)
        if (g_array_index(thread->stack, Activation, i).is_signal_return)
            return frames_blame(thread->process->scene->codebase, thread->process->space,
                                thread->stack, i + 1);
    return scene_blame(thread);
}

void crash_diagnose(SceneThread *thread, Json *diagnosis)
{
    const Signal signal = read_signal(thread);
    const Frame blamed = find_blame(thread, &signal);
    const unsigned line = blamed.place.line;
    g_autofree char *cause = describe_cause(thread, &signal);
    g_autofree char *file =
        codebase_source_file(thread->process->scene->codebase, blamed.place.path);
    g_autofree char *where = finding_where(&blamed);
    g_autoptr(GArray) marked = g_array_new(FALSE, FALSE, sizeof line);
    const bool is_child = thread->process->scene->capture->reason == WIRE_CAPTURE_CHILD_CRASH;

    finding_set(diagnosis, "signal", thread, &blamed, "%s ended %s%s%s: %s.", signal.name,
                is_child ? "a child, " : "", thread->label, where, cause);
    Json *evidence = json_set(diagnosis, "crash", json_object_new_object());

    json_set_text(evidence, "signal", signal.name);
    json_set_text(evidence, "cause", cause);
    if (signal.is_fault)
        json_set_format(evidence, "address", "0x%" PRIx64, signal.address);
    if (thread->stack->len > 0)
        add_instruction(thread, evidence);
    g_array_append_val(marked, line);
    json_set(evidence, "source",
             listing_source_to_json(file, line - MIN(line, 2), line + 1, marked));
    json_set(evidence, "registers", registers_to_json(thread));
}
