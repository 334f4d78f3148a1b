#include "agent/profiler.h"

#include "agent/capture.h"
#include "agent/channel.h"
#include "agent/children.h"
#include "agent/sample.h"
#include "agent/system.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    SAMPLED_PRIORITY = 98,
    OWN_PRIORITY = 99,
    KNOWN_THREADS = 4096
};

static uint32_t mean_gap_ns, round_number;
static uint64_t due_ns;
static TaskList list;
static uint64_t layouts[WIRE_LAYOUT_SLOTS];
static uint32_t preemptions[KNOWN_THREADS];

static bool set_policy(pid_t tid, int policy, int priority)
{
    return sched_setscheduler(tid, policy, &(struct sched_param){.sched_priority = priority}) == 0;
}

/* Uneven gaps keep the samples out of step with the job's own rhythm. */
static void plan_next_sample(void)
{
    const uint32_t golden_ratio = 0x9e3779b9, fraction = ++round_number * golden_ratio;

    due_ns = monotonic_ns() + mean_gap_ns / 2 + ((uint64_t)mean_gap_ns * fraction >> 32);
}

/* If the agent slept or were throttled until a slow host had read, the job would run unsampled. */
static void keep_processor(bool is_wanted)
{
    write_file("/proc/sys/kernel/sched_rt_runtime_us", is_wanted ? "-1" : "950000");
    channel_set_busy_waiting(is_wanted);
}

void profiler_start(uint32_t gap_ns)
{
    if (gap_ns == 0)
        return;
    mean_gap_ns = gap_ns;
    round_number = 0;
    memset(layouts, 0, sizeof layouts);
    memset(preemptions, 0, sizeof preemptions);
    /* The job then stops at the very instruction at which the timer fires. */
    REQUIRE(set_policy(0, SCHED_FIFO | SCHED_RESET_ON_FORK, OWN_PRIORITY), "outrank the job");
    keep_processor(true);
    plan_next_sample();
}

void profiler_stop(void)
{
    if (due_ns) {
        keep_processor(false);
        set_policy(0, SCHED_OTHER, 0);
    }
    due_ns = 0;
}

uint64_t profiler_due_ns(void)
{
    return due_ns;
}

/* Saves looking at every thread while all are asleep. The count includes the agent. */
static bool is_any_runnable(void)
{
    return !strstr(read_file("/proc/loadavg", NULL), " 1/");
}

/* Many threads may be runnable. The one that was running has just been preempted, by us. */
static bool was_running(Task task)
{
    if (task_state(task) != 'R')
        return false;
    const uint32_t count = (uint32_t)task_status_field(task, "\nnonvoluntary_ctxt_switches:", 10);
    uint32_t *known = &preemptions[task.tid % KNOWN_THREADS];
    const bool has_changed = count != *known;

    *known = count;
    return has_changed;
}

/* Of where the process has code, and of how much of it its perf map names. */
static uint64_t digest_layout(Task task)
{
    const uint64_t prime = 0x100000001b3;
    struct stat perf_map = {0};

    stat(path_of("/tmp/perf-%d.map", task.pid), &perf_map);
    uint64_t digest = (uint64_t)task.pid << 32 ^ (uint64_t)perf_map.st_size;

    for (const char *line = task_read(task, "maps"), *end; (end = strchr(line, '\n'));
         line = end + 1) {
        const char *permissions = strchr(line, ' ') + 1;

        for (const char *next = line; permissions[2] == 'x' && next < end; next++)
            digest = (digest ^ (uint8_t)*next) * prime;
    }
    return digest;
}

/* The thread has to run in order to stop, and no other may get a turn meanwhile. */
static void sample_first_in_line(Task task)
{
    const int policy = sched_getscheduler(task.tid);
    struct sched_param own = {0};
    const bool is_raised = policy >= 0 && sched_getparam(task.tid, &own) == 0 &&
                           set_policy(task.tid, SCHED_FIFO, SAMPLED_PRIORITY);

    sample_thread(task, round_number);
    if (is_raised)
        set_policy(task.tid, policy, own.sched_priority);
}

static void take_sample(void)
{
    size_t ran = 0;

    tasks_list(&list);
    for (size_t i = 0; i < list.count; i++)
        if (was_running(list.tasks[i]))
            list.tasks[ran++] = list.tasks[i];
    if (ran == 0)
        return;
    const Task task = list.tasks[round_number % ran]; /* they shared the gap */
    const uint64_t layout = digest_layout(task);
    uint64_t *sent = &layouts[task.pid % WIRE_LAYOUT_SLOTS];

    if (*sent != layout)
        capture_layout(task);
    *sent = layout;
    sample_first_in_line(task);
    children_reap(); /* waiting for the stop may have swallowed the news of an exit */
    channel_flush();
}

void profiler_sample_if_due(void)
{
    if (due_ns == 0 || monotonic_ns() < due_ns)
        return;
    if (is_any_runnable())
        take_sample();
    plan_next_sample();
}
