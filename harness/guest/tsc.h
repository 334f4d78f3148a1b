/* An emulated x86 reads the host's time-stamp counter as its own. On a busy host its kernel can
 * misjudge that counter's rate severalfold, and the guest's clocks then run wrong for good. */
#pragma once

#include "guest/machine.h"

/* The kernel's command line. One that trusts that counter is told its rate, or where we cannot
 * measure that, to keep time by the HPET, which is slower to read. */
char *tsc_kernel_arguments(const Machine *machine, bool is_local);
