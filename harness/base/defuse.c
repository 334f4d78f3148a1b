#include "base/defuse.h"

#include <stdbool.h>
#include <string.h>

static bool starts_command(const char *text, bool starts_line)
{
    if (*text == ':')
        return starts_line && text[1] == ':';
    return *text == '#' && (strncmp(text, "##[", 3) == 0 || strncmp(text, "##vso[", 6) == 0);
}

void defuse_append(GString *out, const char *text, DefuseStyle style)
{
    static const char *const prefixes[] = {
        [DEFUSE_PLAIN] = "\\x", [DEFUSE_MARKUP] = "&#x", [DEFUSE_JSON] = "\\u00"};
    const char *copied = text;
    bool starts_line = true;

    for (const char *next = text; *next; next++) {
        const bool continues_character = (*next & 0xc0) == 0x80;

        if (starts_command(next, starts_line)) {
            g_string_append_len(out, copied, next - copied);
            g_string_append_printf(out, "%s%02x%s", prefixes[style], *next,
                                   style == DEFUSE_MARKUP ? ";" : "");
            copied = next + 1;
        }
        starts_line = *next == '\n' ||
                      (starts_line && (continues_character ||
                                       g_unichar_isspace(g_utf8_get_char_validated(next, -1))));
    }
    g_string_append(out, copied);
}
