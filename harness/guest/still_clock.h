#pragma once

/*
 * QEMU shrinks its own address cache by the host's time of day. A guest can tell: on SPARC a miss
 * there marks an entry of the processor's TLB as used, which decides the guest's later TLB traps.
 * So a run repeats at any host speed only if that clock stands still for QEMU. */

/* The setting for QEMU's environment that stops it, or NULL with errno. Good until we exit. */
const char *still_clock_setting(void);
