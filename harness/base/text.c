#include "base/text.h"

#include <string.h>

enum {
    MAX_SUGGESTED_LENGTH = 64,
    MIN_MEGABYTES = 64,
    MAX_MEGABYTES = 1 << 20
};

static const double MAX_SECONDS = 7 * 24 * 3600;

static char *escape_controls(const char *text, gssize length, const char *kept)
{
    g_autofree char *valid = g_utf8_make_valid(text, length);
    GString *safe = g_string_sized_new(strlen(valid));

    for (const char *next = valid; *next; next = g_utf8_next_char(next)) {
        const gunichar character = g_utf8_get_char(next);

        if (g_unichar_iscntrl(character) && !strchr(kept, *next))
            g_string_append_printf(safe, "\\x%02x", character);
        else
            g_string_append_unichar(safe, character);
    }
    return g_string_free(safe, FALSE);
}

char *text_printable(const char *text)
{
    return escape_controls(text, -1, "");
}

char *text_printable_lines(const char *text, gssize length)
{
    return escape_controls(text, length, "\n\t");
}

/* Edits to turn one word into the other; swapping two neighbours is one edit. */
static size_t edit_distance(const char *from, const char *to)
{
    const size_t rows = strlen(from), columns = strlen(to);
    size_t cost[MAX_SUGGESTED_LENGTH + 1][MAX_SUGGESTED_LENGTH + 1];

    if (rows > MAX_SUGGESTED_LENGTH || columns > MAX_SUGGESTED_LENGTH)
        return SIZE_MAX;
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            const bool differs = g_ascii_tolower(from[i - 1]) != g_ascii_tolower(to[j - 1]);
            const size_t by_gap = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;

            cost[i][j] = MIN(by_gap, cost[i - 1][j - 1] + differs);
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

char *text_suggest(const char *word, const char *const *candidates)
{
    const char *nearest = NULL;
    size_t least = strlen(word) / 2 + 1;

    for (; *candidates; candidates++) {
        const size_t distance = edit_distance(word, *candidates);

        if (distance < least) {
            least = distance;
            nearest = *candidates;
        }
    }
    return nearest ? g_strdup_printf("; did you mean '%s'?", nearest) : g_strdup("");
}

char *text_join(const GPtrArray *words)
{
    GString *list = g_string_new(NULL);

    for (guint i = 0; i < words->len; i++) {
        if (i > 0)
            g_string_append(list, i + 1 == words->len ? " and " : ", ");
        g_string_append(list, words->pdata[i]);
    }
    return g_string_free(list, FALSE);
}

char *text_shell_word(const char *word)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,/:@%";

    return *word && word[strspn(word, plain)] == '\0' ? g_strdup(word) : g_shell_quote(word);
}

char *text_shell_command(const char *const *words)
{
    GString *command = g_string_new(NULL);

    for (; *words; words++) {
        g_autofree char *quoted = text_shell_word(*words);

        g_string_append_printf(command, "%s%s", command->len ? " " : "", quoted);
    }
    return g_string_free(command, FALSE);
}

char *text_last_lines(const char *text, unsigned count)
{
    const char *end = text + strlen(text);

    while (end > text && g_ascii_isspace(end[-1]))
        end--;
    const char *start = end;

    while (start > text && (start[-1] != '\n' || --count > 0))
        start--;
    return g_strndup(start, (gsize)(end - start));
}

char *text_duration(double seconds)
{
    if (seconds < 0.9995)
        return g_strdup_printf("%.0f ms", seconds * 1000);
    const bool is_whole = (int64_t)(seconds * 10 + 0.5) % 10 == 0;

    return g_strdup_printf("%.*f s", seconds < 20 && !is_whole, seconds);
}

typedef struct {
    const char *suffix;
    double factor;
} Unit;

static bool parse_with_unit(const char *text, const Unit *units, double *value)
{
    const size_t digits = strspn(text, G_CSET_DIGITS ".");
    g_autofree char *number = g_strndup(text, digits);
    const char *suffix = text + digits + strspn(text + digits, " ");
    char *end;

    *value = g_ascii_strtod(number, &end);
    for (; digits > 0 && !*end && units->suffix; units++) {
        if (g_ascii_strcasecmp(suffix, units->suffix) == 0) {
            *value *= units->factor;
            return true;
        }
    }
    return false;
}

bool text_parse_seconds(const char *text, double *seconds, GError **error)
{
    static const Unit units[] = {{"", 1},      {"s", 1},  {"sec", 1},  {"seconds", 1},
                                 {"ms", 1e-3}, {"m", 60}, {"min", 60}, {"minutes", 60},
                                 {"h", 3600},  {NULL, 0}};

    if (!parse_with_unit(text, units, seconds) || *seconds <= 0 || *seconds > MAX_SECONDS)
        return fail(error, ERROR_USAGE,
                    "'%s' is not a time above zero and within a week, such as 30, 500ms or 2m",
                    text);
    return true;
}

bool text_parse_megabytes(const char *text, unsigned *megabytes, GError **error)
{
    static const Unit units[] = {{"", 1},     {"M", 1},     {"MB", 1},     {"MiB", 1},
                                 {"G", 1024}, {"GB", 1024}, {"GiB", 1024}, {NULL, 0}};
    double value;

    if (!parse_with_unit(text, units, &value) || value < MIN_MEGABYTES || value > MAX_MEGABYTES)
        return fail(error, ERROR_USAGE, "'%s' is not a size of at least %dM, such as 512M or 2G",
                    text, MIN_MEGABYTES);
    *megabytes = (unsigned)value;
    return true;
}

bool text_parse_count(const char *text, unsigned least, unsigned most, unsigned *count,
                      GError **error)
{
    guint64 value;

    if (!g_ascii_string_to_unsigned(text, 10, least, most, &value, NULL))
        return fail(error, ERROR_USAGE, "'%s' is not a whole number from %u to %u", text, least,
                    most);
    *count = (unsigned)value;
    return true;
}

bool text_parse_choice(const char *text, const char *const *names, unsigned *index, GError **error)
{
    g_autoptr(GString) choices = g_string_new(NULL);

    for (unsigned i = 0; names[i]; i++) {
        if (g_ascii_strcasecmp(text, names[i]) == 0) {
            *index = i;
            return true;
        }
        g_string_append_printf(choices, "%s%s", i ? ", " : "", names[i]);
    }
    g_autofree char *suggestion = text_suggest(text, names);

    return fail(error, ERROR_USAGE, "'%s' is not one of %s%s", text, choices->str, suggestion);
}
