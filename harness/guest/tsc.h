/* An emulated x86 reads the host's time-stamp counter as its own. On a busy host its kernel can
 * misjudge that counter's rate severalfold, and the guest's clocks then run wrong for good. */
#pragma once

/* The kernel's command line, with the rate added if it says to trust that counter. */
char *tsc_add_rate(const char *kernel_arguments);
