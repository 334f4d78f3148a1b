#include "agent/tasks.h"

#include "agent/channel.h"
#include "agent/system.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The next entry that is a number, or -1. */
static int next_number(DIR *directory)
{
    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9')
            return (int)strtol(entry->d_name, NULL, 10);
    return -1;
}

static void add_threads(TaskList *list, pid_t pid)
{
    DIR *threads = opendir(path_of("/proc/%d/task", pid));

    if (!threads)
        return;
    for (pid_t tid; (tid = next_number(threads)) >= 0;) {
        if (list->count == list->capacity) {
            list->capacity = 2 * list->capacity + 16;
            list->tasks = resize_array(list->tasks, list->capacity, sizeof *list->tasks);
        }
        list->tasks[list->count++] = (Task){pid, tid};
    }
    closedir(threads);
}

void tasks_list(TaskList *list)
{
    DIR *processes = opendir("/proc");

    list->count = 0;
    if (!processes)
        return;
    for (pid_t pid; (pid = next_number(processes)) >= 0;) {
        if (pid != 1)
            add_threads(list, pid);
        channel_keep_alive();
    }
    closedir(processes);
}

void tasks_clear(TaskList *list)
{
    free(list->tasks);
    *list = (TaskList){0};
}

bool tasks_starts_process(const TaskList *list, size_t index)
{
    return index == 0 || list->tasks[index].pid != list->tasks[index - 1].pid;
}

const char *task_path(Task task, const char *name)
{
    return path_of("/proc/%d/task/%d/%s", task.pid, task.tid, name);
}

const char *task_read(Task task, const char *name)
{
    return read_file(task_path(task, name), NULL);
}

char task_state(Task task)
{
    const char *after_name = strrchr(task_read(task, "stat"), ')');

    if (!after_name || !after_name[1])
        return 'X';
    return after_name[2];
}

uint64_t task_status_field(Task task, const char *label, int base)
{
    const char *line = strstr(task_read(task, "status"), label);

    return line ? strtoull(line + strlen(label), NULL, base) : 0;
}

bool task_each_descriptor(Task task, bool (*visit)(Task, int, const char *))
{
    DIR *descriptors = opendir(task_path(task, "fd"));
    bool goes_on = true;

    if (!descriptors)
        return true;
    for (int number; goes_on && (number = next_number(descriptors)) >= 0;) {
        char link[PATH_MAX] = {0};

        if (readlinkat(dirfd(descriptors), path_of("%d", number), link, sizeof link - 1) > 0)
            goes_on = visit(task, number, link);
    }
    closedir(descriptors);
    return goes_on;
}
