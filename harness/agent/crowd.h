/* Which processes have their memory read, when a job has too many for all. */
#pragma once

#include "agent/tasks.h"

enum {
    CROWD_MOST_CHOSEN = 64
};

/* Gives a living thread of each chosen process, and returns how many there are. */
size_t crowd_choose(const TaskList *list, Task chosen[CROWD_MOST_CHOSEN]);
