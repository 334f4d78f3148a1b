/* Images on a host: volumes named after their content, in a pool of our own. */
#pragma once

#include "farm/libvirt/remote.h"

/* Uploads the file unless the host has it, and returns its path there. `domain_xml` is any domain
 * that the host could run; none is made. */
char *storage_provide(Remote *remote, const char *domain_xml, const char *file, GError **error);

/* Removes our volumes, and the pool unless somebody has put others into it. */
bool storage_prune(Remote *remote, unsigned *removed, GError **error);
