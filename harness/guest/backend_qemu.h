/* Guests in QEMU processes of this machine, kept warm by their keepers. */
#pragma once

#include "guest/guest.h"

Backend *backend_qemu(void);
