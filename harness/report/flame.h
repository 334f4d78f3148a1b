/* Flame graphs. */
#pragma once

#include "base/json.h"

/* Appends one <svg> element, which serves as a file or within a page: it has no script, style
 * sheet or ID. `folded` maps "outer;inner" to a count of `unit`, such as "samples". */
void flame_write(const Json *folded, const char *title, const char *unit, GString *out);
