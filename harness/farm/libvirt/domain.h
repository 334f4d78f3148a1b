/* Guests as transient domains, which libvirt destroys when our connection ends. */
#pragma once

#include "guest/guest.h"

/* To be copied to the start of a Remote. */
extern const Backend domain_backend;
