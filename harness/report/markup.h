/* Text for XML, SVG and HTML. */
#pragma once

#include <glib.h>

/* Appends any bytes so that they are valid, and mere text, in an element or a quoted attribute. */
void markup_append(GString *out, const char *text);

/* Appends ` NAME="VALUE"`. */
void markup_attribute(GString *out, const char *name, const char *value);

/* Appends <OPENING>text</NAME>, where `opening` is a name and any attributes. */
void markup_element(GString *out, const char *opening, const char *text);
