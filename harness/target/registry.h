/* All targets: archrig's own, and the user's, which replace those of the same name.
 * They are loaded once and last as long as the process. */
#pragma once

#include "base/config.h"
#include "target/target.h"

bool registry_load(GError **error);

/* In the order in which they are shown. */
const GPtrArray *registry_all(void);

/* The targets that these names, aliases, groups or files stand for, each word possibly a list
 * with commas. "all" is every target, and no word at all the default ones. */
GPtrArray *registry_select(const char *const *words, GError **error);

/* The ConfigReader for such words. Its field is a GStrv, which gets the targets' own names. */
bool registry_read_names(Config *config, ConfigNode *node, void *field, GError **error);

/* The first target that runs programs of that kind, or NULL. */
const Target *registry_for_abi(const ElfAbi *abi);
