/* Bounds the number of idle guests, with no daemon to count them: each keeper shows on its
 * socket's time stamp since when it has been idle, and looks at the others when it becomes so. */
#pragma once

#include <stdbool.h>

void idle_mark(int directory, const char *name, bool is_idle);

/* Asks the guests that have been idle longest to stop, until those of this key, and all, are
 * within their bounds. */
void idle_trim(int directory, const char *key);
