/* Ctrl-C and its kin. Every wait in archrig is short and looks here between turns. */
#pragma once

#include "base/error.h"

/* From now on SIGINT, SIGTERM and SIGHUP are noted instead of ending the process. */
void interrupt_catch(void);

/* The first of them that arrived, or 0. */
int interrupt_signal(void);

/* Returns false, with ERROR_INTERRUPTED, once one has. */
bool interrupt_check(GError **error);

/* How many times SIGUSR1 has asked where the running cases are. */
int interrupt_status_requests(void);

/* Ends the process by that signal, as a shell expects of an interrupted command. */
_Noreturn void interrupt_die_by(int number);
