/* The environment of a program under `exec`: the caller's, less what describes the host. */
#pragma once

#include "exec/view.h"

/* `changes` are "NAME=value" to set and "NAME" to unset, in order. */
GStrv exec_environment(const View *view, const Target *target, const char *const *changes);
