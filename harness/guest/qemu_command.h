/* QEMU's command line for a machine, using the descriptors that a keeper gives it. */
#pragma once

#include "guest/machine.h"

/* A sealed guest writes to the file `sealed_output` in place of its channel. */
GStrv qemu_command(const Machine *machine, const char *program, const char *sealed_output);
