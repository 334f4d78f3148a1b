/* Lists and stops this user's warm guests. */
#pragma once

#include "base/error.h"

/* One line for each guest. */
void census_list(GString *out);

/* Returns once the idle ones are gone. Those in use, which it counts, end with their leases. */
unsigned census_stop(void);
