#include "report/markup.h"

#include "base/defuse.h"
#include "base/text.h"

#include <string.h>

void markup_append(GString *out, const char *text)
{
    g_autofree char *printable = text_printable_lines(text, -1);
    g_autofree char *escaped = g_markup_escape_text(printable, -1);
    g_autoptr(GString) valid = g_string_new(escaped);

    /* Sound UTF-8, but not characters to XML. The lengths match, so nothing moves. */
    g_string_replace(valid, "\uFFFE", "\uFFFD", 0);
    g_string_replace(valid, "\uFFFF", "\uFFFD", 0);
    defuse_append(out, valid->str, DEFUSE_MARKUP);
}

void markup_attribute(GString *out, const char *name, const char *value)
{
    g_autofree char *line = text_printable(value);

    g_string_append_printf(out, " %s=\"", name);
    markup_append(out, line);
    g_string_append_c(out, '"');
}

void markup_element(GString *out, const char *opening, const char *text)
{
    g_string_append_printf(out, "<%s>", opening);
    markup_append(out, text);
    g_string_append_printf(out, "</%.*s>", (int)strcspn(opening, " "), opening);
}
