/* Samples a guest's processors from outside, through QEMU's monitor. */
#pragma once

#include "diagnose/diagnose.h"

/* Appends a thread for each processor, and leaves the guest stopped. False if QEMU is silent. */
bool processors_sample(const KernelView *view, bool has_panicked, Json *threads);
