#include "agent/sample.h"

#include "agent/channel.h"
#include "agent/children.h"
#include "agent/facts.h"
#include "agent/streams.h"
#include "agent/system.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum {
    IDLE_ROUNDS = 24,
    MAX_LOOKS = 4096, /* at threads, over all rounds */
    MAX_SAMPLES = 512,
    MEAN_GAP_NS = 2 * NS_PER_MS,
    GENTLE_WATCH_NS = 20 * NS_PER_MS,
    STOP_PATIENCE_NS = NS_PER_SECOND,
    RED_ZONE = 512,
    STACK_LIMIT = 128 << 10,
    REGISTERS_LIMIT = 1024,
};

static bool interrupt(Task task)
{
    return ptrace(PTRACE_SEIZE, task.tid, NULL, NULL) == 0 &&
           ptrace(PTRACE_INTERRUPT, task.tid, NULL, NULL) == 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes to it */
static size_t read_registers(Task task, int set, uint8_t registers[REGISTERS_LIMIT])
{
    struct iovec buffer = {registers, REGISTERS_LIMIT};

    return ptrace(PTRACE_GETREGSET, task.tid, (void *)(intptr_t)set, &buffer) == 0 ? buffer.iov_len
                                                                                   : 0;
}

/* The file ends in the stack pointer and the program counter, on every processor. */
static uintptr_t stack_pointer(Task task)
{
    const char *line = task_read(task, "syscall");
    const char *last = strrchr(line, ' ');
    const char *field = last ? memrchr(line, ' ', (size_t)(last - line)) : NULL;

    return field ? (uintptr_t)strtoull(field, NULL, 16) : 0;
}

/* Reads upward until the stack's mapping ends. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes to it */
static size_t read_stack(Task task, uintptr_t address, uint8_t stack[STACK_LIMIT])
{
    const struct iovec local = {stack, STACK_LIMIT}, remote = {(void *)address, STACK_LIMIT};
    const ssize_t length = process_vm_readv(task.tid, &local, 1, &remote, 1, 0);

    return length > 0 ? (size_t)length : 0;
}

void sample_thread(Task task, uint32_t round)
{
    static uint8_t stack[STACK_LIMIT];
    uint8_t registers[REGISTERS_LIMIT];
    size_t registers_size = 0, stack_size = 0;
    uintptr_t top = 0;
    int signal;

    if (interrupt(task) &&
        children_await_stop(task.tid, monotonic_ns() + STOP_PATIENCE_NS, &signal)) {
        registers_size = read_registers(task, NT_PRSTATUS, registers);
        top = stack_pointer(task) - RED_ZONE;
        stack_size = read_stack(task, top, stack);
        ptrace(PTRACE_DETACH, task.tid, NULL, (void *)(intptr_t)signal);
    }
    WireWriter *message = channel_begin(WIRE_SAMPLE);

    wire_put_u32(message, (uint32_t)task.pid);
    wire_put_u32(message, (uint32_t)task.tid);
    wire_put_u32(message, round);
    wire_put_bytes(message, registers, registers_size);
    wire_put_u64(message, top);
    wire_put_bytes(message, stack, stack_size);
    channel_end();
}

/* Uneven gaps keep the samples out of step with the job's own rhythm. */
static uint64_t gap_before(uint32_t round)
{
    const uint32_t golden_ratio = 0x9e3779b9;

    return MEAN_GAP_NS / 2 + (round * golden_ratio >> 8) % MEAN_GAP_NS;
}

uint32_t sample_running_threads(uint32_t most_rounds)
{
    TaskList list = {0};
    size_t looks = 0, samples = 0;
    uint32_t round = 0;

    for (; round < most_rounds && (samples > 0 || round < IDLE_ROUNDS); round++) {
        if (looks >= MAX_LOOKS || samples >= MAX_SAMPLES)
            break;
        sleep_ns(gap_before(round));
        tasks_list(&list);
        looks += list.count;
        /* Stopping one thread lets the others run, so see who is runnable first. */
        size_t running = 0;

        for (size_t i = 0; i < list.count; i++)
            if (task_state(list.tasks[i]) == 'R')
                list.tasks[running++] = list.tasks[i];
        for (size_t i = 0; i < running && i < MAX_SAMPLES / 16; i++, samples++)
            sample_thread(list.tasks[i], round);
        streams_drain();
        channel_keep_alive();
    }
    tasks_clear(&list);
    return round;
}

static uint64_t sleeps_so_far(Task task)
{
    return task_status_field(task, "\nvoluntary_ctxt_switches:", 10);
}

/* A thread that has been woken, or that gave way inside a long call, is runnable too. SPARC's
 * kernel cannot restart a call that a stop interrupts, and others do not restart every one. */
static bool is_in_system_call(Task task)
{
    const char *frames = task_read(task, "stack");

    return strstr(frames, "sys_") || strstr(frames, "sparc_syscall");
}

void sample_gently(const TaskList *list)
{
    size_t candidates = 0;

    for (size_t i = 0; i < list->count && candidates < 8; i++) {
        const Task task = list->tasks[i];

        if (task_state(task) != 'R')
            continue;
        candidates++;
        const uint64_t sleeps = sleeps_so_far(task);

        sleep_ns(GENTLE_WATCH_NS);
        if (sleeps_so_far(task) == sleeps && task_state(task) == 'R' && !is_in_system_call(task))
            sample_thread(task, 0);
    }
}

void sample_freeze(const TaskList *list)
{
    bool *is_seized = resize_array(NULL, list->count, sizeof *is_seized);

    /* All are interrupted before any runs again, or one could wake another on its way to stop. */
    for (size_t i = 0; i < list->count; i++)
        is_seized[i] = interrupt(list->tasks[i]);
    uint64_t deadline_ns = monotonic_ns() + STOP_PATIENCE_NS;

    for (size_t i = 0; i < list->count; i++) {
        const Task task = list->tasks[i];
        uint8_t registers[REGISTERS_LIMIT];
        int signal;

        if (!is_seized[i] || !children_await_stop(task.tid, deadline_ns, &signal))
            continue;
        facts_send(task, "registers", registers, read_registers(task, NT_PRSTATUS, registers));
        facts_send(task, "fp-registers", registers, read_registers(task, NT_PRFPREG, registers));
        deadline_ns = monotonic_ns() + STOP_PATIENCE_NS;
    }
    free(is_seized);
}

void sample_thaw(const TaskList *list)
{
    for (size_t i = 0; i < list->count; i++)
        ptrace(PTRACE_DETACH, list->tasks[i].tid, NULL, NULL);
}
