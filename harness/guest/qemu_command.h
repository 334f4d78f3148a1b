/* QEMU's command line for a machine, using the descriptors that a keeper gives it. */
#pragma once

#include "guest/machine.h"

GStrv qemu_command(const Machine *machine, const char *program);
