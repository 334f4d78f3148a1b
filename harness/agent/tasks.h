/* The job's threads, as /proc shows them. Looking does not disturb them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    pid_t pid, tid;
} Task;

/* Threads of one process are adjacent. All zeros is an empty list. */
typedef struct {
    Task *tasks;
    size_t count, capacity;
} TaskList;

void tasks_list(TaskList *list);
void tasks_clear(TaskList *list);

bool tasks_starts_process(const TaskList *list, size_t index);

/* These use the buffers of path_of() and read_file(). */
const char *task_path(Task task, const char *name);
const char *task_read(Task task, const char *name);

/* The letter in /proc/PID/stat: R, S, D, T, Z and so on; X if the thread is gone. */
char task_state(Task task);

/* The number after `label` in the thread's status file. */
uint64_t task_status_field(Task task, const char *label, int base);

/* Calls `visit` with each open descriptor's number and link text, until it returns false. */
bool task_each_descriptor(Task task, bool (*visit)(Task, int, const char *));
