/* Holds each test point until its YAML and comments are in, then hands it to the caller.
 * Nothing here affects the verdict. */
#pragma once

#include "tap/syntax.h"

typedef struct TapPoints TapPoints;

/* With no `on_point`, every function does nothing. */
TapPoints *tap_points_new(TapPointFunc on_point, void *data);
void tap_points_free(TapPoints *points);

/* Delivers the point that is held and holds this one, with the strings of `line`. */
void tap_points_hold(TapPoints *points, const TapPoint *point, const TapLine *line);

/* Delivers the point that is held, and drops comments that belong to none. */
void tap_points_flush(TapPoints *points);

void tap_points_add_yaml(TapPoints *points, size_t indent, TapSpan text);
void tap_points_add_comment(TapPoints *points, TapSpan text);

/* From now on, a comment belongs to the point after it. */
void tap_points_expect_comments_first(TapPoints *points);
