/* The counter runs at the frequency that the system states for it, which need not be the
 * processor's. */
#include "frequency.h"

#include <archrig/tap.h>

int main(void)
{
    const double measured = measured_frequency(), stated = stated_frequency();

    tap_plan(1);
    tap_ok(fabs(measured - stated) < stated / 100,
           "it runs at %.1f MHz by CLOCK_MONOTONIC, and is stated as %.1f", measured / 1e6,
           stated / 1e6);
    tap_note("/proc/cpuinfo gives the processor %.1f MHz", processor_frequency() / 1e6);
    return tap_done();
}
