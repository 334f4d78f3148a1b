/* The files that were kept of an attempt. A results directory may come from anywhere, so no
 * link and no ".." in it is followed, and only regular files are read. */
#pragma once

#include "report/report.h"

/* At most the last `size` bytes, as valid UTF-8 after a line that says what is left out.
 * "" if there is no such file. */
char *kept_ending(const Report *report, const Json *result, const char *name, size_t size);

/* Visits the first `most` test points, and the failures that the result lists among the later ones.
 * Returns how many are left out. */
size_t kept_points(const Report *report, const Json *result, size_t most,
                   void (*visit)(Json *point, void *data), void *data);

/* For showing; NULL if the result names no directory within the results. */
char *kept_directory(const Report *report, const Json *result);
