/* The text of each frame's source line, since a report may be made far from the sources. */
#pragma once

#include "base/json.h"

/* Gives the frames of the user's code in these threads a "source". */
void quote_frames(const Json *threads);
