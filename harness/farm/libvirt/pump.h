/* Joins a non-blocking libvirt stream to a socket, since the rest of archrig polls descriptors. */
#pragma once

#include "farm/libvirt/remote.h"

/* Returns our end, or -1. Threads carry the data until the stream ends, or with `is_two_way` until
 * that end is closed; they hold their own references to the stream. */
int pump_start(virConnect *libvirt, virStream *stream, bool is_two_way, GError **error);
