/* A crowd is mostly workers that wait in one place, and the stuck process is the odd one out. */
#include "agent/crowd.h"

#include "agent/channel.h"
#include "agent/system.h"

#include <stdlib.h>
#include <string.h>

/* Enough of one kind for a cycle of processes that wait for each other. */
enum {
    MOST_ALIKE = 4
};

typedef struct {
    Task task;
    size_t first, end; /* its threads in the list */
    bool is_chosen;
} Member;

static size_t find_members(const TaskList *list, Member *members)
{
    size_t count = 0;

    for (size_t i = 0; i < list->count; i++) {
        if (count > 0 && members[count - 1].task.pid == list->tasks[i].pid)
            members[count - 1].end = i + 1;
        /* A main thread that has exited shows none of its process's memory. */
        else if (task_state(list->tasks[i]) != 'Z')
            members[count++] = (Member){.task = list->tasks[i], .first = i, .end = i + 1};
    }
    return count;
}

/* Equal for processes whose threads are in the same system calls at the same instructions. */
static uint64_t position_of(const TaskList *list, const Member *member)
{
    uint64_t sum = 0;

    for (size_t i = member->first; i < member->end; i++) {
        const char *call = task_read(list->tasks[i], "syscall"), *pc = strrchr(call, ' ');

        sum += (strtoull(call, NULL, 10) << 48) + (pc ? strtoull(pc, NULL, 16) : 0);
    }
    channel_keep_alive();
    return sum;
}

static size_t choose_unusual(const TaskList *list, Member *members, size_t count, Task *chosen)
{
    uint64_t positions[CROWD_MOST_CHOSEN];
    size_t taken = 0;

    for (size_t i = 0; i < count && taken < CROWD_MOST_CHOSEN; i++) {
        const uint64_t position = position_of(list, &members[i]);
        size_t alike = 0;

        for (size_t j = 0; j < taken; j++)
            alike += positions[j] == position;
        if (alike >= MOST_ALIKE)
            continue;
        members[i].is_chosen = true;
        positions[taken] = position;
        chosen[taken++] = members[i].task;
    }
    return taken;
}

size_t crowd_choose(const TaskList *list, Task chosen[CROWD_MOST_CHOSEN])
{
    Member *members = resize_array(NULL, list->count, sizeof *members);
    const size_t count = find_members(list, members);
    size_t taken = count > CROWD_MOST_CHOSEN ? choose_unusual(list, members, count, chosen) : 0;

    for (size_t i = 0; i < count && taken < CROWD_MOST_CHOSEN; i++)
        if (!members[i].is_chosen)
            chosen[taken++] = members[i].task;
    free(members);
    return taken;
}
