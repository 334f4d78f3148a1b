#include "agent/capture.h"

#include "agent/channel.h"
#include "agent/children.h"
#include "agent/crowd.h"
#include "agent/facts.h"
#include "agent/memory.h"
#include "agent/sample.h"
#include "agent/streams.h"
#include "agent/system.h"

#include <signal.h>

/* A caller that sends SIGTERM may follow it with SIGKILL within half a second. */
enum {
    LIMIT_ROUNDS = 128,
    HASTY_ROUNDS = 32
};

static void begin(WireCaptureReason reason, pid_t main_pid)
{
    streams_drain();
    memory_start_capture();
    WireWriter *message = channel_begin(WIRE_CAPTURE_BEGIN);

    wire_put_u32(message, reason);
    wire_put_u32(message, (uint32_t)main_pid);
    channel_end();
    channel_flush();
}

static void end(uint32_t rounds, uint64_t sampling_ns)
{
    streams_drain();
    WireWriter *message = channel_begin(WIRE_CAPTURE_END);

    wire_put_u32(message, rounds);
    wire_put_u32(message, (uint32_t)(sampling_ns / NS_PER_MS));
    channel_end();
}

static void describe_threads(const TaskList *list)
{
    facts_of_guest();
    for (size_t i = 0; i < list->count; i++)
        facts_of_thread(list->tasks[i]);
}

static uint64_t describe_processes(const TaskList *list, bool with_memory)
{
    Task chosen[CROWD_MOST_CHOSEN];
    const size_t count = crowd_choose(list, chosen);
    uint64_t sent = 0;

    for (size_t i = 0; i < count; i++) {
        facts_of_process(chosen[i]);
        if (with_memory)
            sent += memory_send(chosen[i]);
        else
            memory_send_peek(chosen[i]);
    }
    return sent;
}

/* With the same fact taken afterwards, it tells how much the job really ran while it
 * was sampled. */
static void note_times(TaskList *list)
{
    tasks_list(list);
    for (size_t i = 0; i < list->count; i++)
        facts_send_text(list->tasks[i], "stat-before", task_read(list->tasks[i], "stat"));
}

void capture_job(WireCaptureReason reason)
{
    const uint32_t most_rounds = reason == WIRE_CAPTURE_LIMIT       ? LIMIT_ROUNDS
                                 : reason == WIRE_CAPTURE_TERMINATE ? HASTY_ROUNDS
                                                                    : 0;
    TaskList list = {0};

    begin(reason, children_leader());
    if (most_rounds > 0)
        note_times(&list);
    const uint64_t start_ns = monotonic_ns();
    const uint32_t rounds = sample_running_threads(most_rounds);
    const uint64_t sampling_ns = monotonic_ns() - start_ns;

    tasks_list(&list);
    describe_threads(&list);
    if (reason == WIRE_CAPTURE_PEEK)
        sample_gently(&list);
    else
        sample_freeze(&list);
    describe_processes(&list, reason != WIRE_CAPTURE_PEEK);
    if (reason == WIRE_CAPTURE_TERMINATE) {
        kill(children_leader(), SIGTERM); /* first, or a thread might act on being interrupted */
        sample_thaw(&list);
    }
    tasks_clear(&list);
    end(rounds, sampling_ns);
}

void capture_layout(Task task)
{
    begin(WIRE_CAPTURE_LAYOUT, task.pid);
    facts_of_process(task);
    memory_send_code(task);
    end(0, 0);
}

/* Keeps either the threads of that process or all the others. */
static void list_threads(pid_t pid, bool of_that_process, TaskList *list)
{
    size_t kept = 0;

    tasks_list(list);
    for (size_t i = 0; i < list->count; i++)
        if ((list->tasks[i].pid == pid) == of_that_process)
            list->tasks[kept++] = list->tasks[i];
    list->count = kept;
}

uint64_t capture_crash(pid_t pid, void (*send_registers)(pid_t pid, int core), int core)
{
    const bool is_main = pid == children_leader();
    TaskList list = {0};

    begin(is_main ? WIRE_CAPTURE_CRASH : WIRE_CAPTURE_CHILD_CRASH, children_leader());
    send_registers(pid, core);
    list_threads(pid, true, &list);
    describe_threads(&list);
    uint64_t sent = describe_processes(&list, true);

    if (is_main) {
        list_threads(pid, false, &list);
        for (size_t i = 0; i < list.count; i++)
            facts_of_thread(list.tasks[i]);
        sample_freeze(&list);
        sent += describe_processes(&list, true);
    }
    tasks_clear(&list);
    end(0, 0);
    return sent;
}
