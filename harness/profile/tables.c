#include "profile/tables.h"

#include "base/text.h"
#include "diagnose/listing.h"

#include <inttypes.h>
#include <string.h>

enum {
    COLUMN_WIDTH = 12,
    CONTEXT_INSTRUCTIONS = 3
};

/* Samples by function: those in it, and those in it or in anything that it called. */
typedef struct {
    Json *self, *total;
} Tally;

static void tally_clear(Tally *tally)
{
    json_object_put(tally->self);
    json_object_put(tally->total);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tally, tally_clear)

static Tally tally_functions(const Profile *profile)
{
    const Tally tally = {json_object_new_object(), json_object_new_object()};

    json_object_object_foreach(profile->folded, stack, count)
    {
        g_auto(GStrv) names = g_strsplit(stack, ";", 0);
        g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

        for (GStrv name = names; *name; name++) {
            if (g_hash_table_add(seen, *name)) /* recursion counts once */
                profile_count(tally.total, *name, json_object_get_int64(count));
            if (!name[1])
                profile_count(tally.self, *name, json_object_get_int64(count));
        }
    }
    return tally;
}

static double percent(const Profile *profile, uint64_t samples)
{
    return profile->samples ? 100.0 * (double)samples / (double)profile->samples : 0;
}

static double percent_of(const Profile *profile, const Json *counts, const char *name)
{
    return percent(profile, (uint64_t)json_get_integer(counts, name));
}

static int descending(int64_t left, int64_t right)
{
    return (left < right) - (left > right);
}

static int compare_names(const void *left, const void *right, void *counts)
{
    const char *one = *(const char *const *)left, *other = *(const char *const *)right;
    const int order = descending(json_get_integer(counts, one), json_get_integer(counts, other));

    return order ? order : strcmp(one, other);
}

/* The keys, which stay the object's, with the largest count first. */
static GPtrArray *rank(Json *counts)
{
    GPtrArray *names = g_ptr_array_new();

    json_object_object_foreach(counts, name, count)
    {
        (void)count;
        g_ptr_array_add(names, name);
    }
    g_ptr_array_sort_with_data(names, compare_names, counts);
    return names;
}

static void note_omitted(guint count, unsigned rows, GString *out)
{
    if (count > rows)
        g_string_append_printf(out, "  ... and %u more; --rows shows them\n", count - rows);
}

static void write_functions(const Profile *profile, unsigned rows, GString *out)
{
    g_auto(Tally) tally = tally_functions(profile);
    g_autoptr(GPtrArray) names = rank(tally.self);

    g_string_append(out, "\n    self   total  function\n");
    for (guint i = 0; i < MIN(names->len, rows); i++) {
        const char *name = names->pdata[i];

        g_string_append_printf(out, "  %5.1f%%  %5.1f%%  %s\n",
                               percent_of(profile, tally.self, name),
                               percent_of(profile, tally.total, name), name);
    }
    note_omitted(names->len, rows, out);
}

static void write_lines(const Profile *profile, unsigned rows, GString *out)
{
    g_autoptr(GPtrArray) names = rank(profile->lines);

    if (names->len > 0)
        g_string_append(out, "\n    self  line\n");
    for (guint i = 0; i < MIN(names->len, rows); i++)
        g_string_append_printf(out, "  %5.1f%%  %s\n",
                               percent_of(profile, profile->lines, names->pdata[i]),
                               (const char *)names->pdata[i]);
    note_omitted(names->len, rows, out);
}

void tables_write(const Profile *profile, unsigned rows, GString *out)
{
    write_functions(profile, rows, out);
    write_lines(profile, rows, out);
}

void tables_compare(const GPtrArray *profiles, unsigned rows, GString *out)
{
    const double finest_share = 1e4; /* so that each target counts the same in the order */
    g_autoptr(GArray) tallies = g_array_new(FALSE, FALSE, sizeof(Tally));
    g_autoptr(Json) weights = json_object_new_object();

    g_array_set_clear_func(tallies, (GDestroyNotify)tally_clear);
    g_string_append_c(out, '\n');
    for (guint i = 0; i < profiles->len; i++) {
        const Profile *profile = profiles->pdata[i];
        const Tally tally = tally_functions(profile);

        g_array_append_vals(tallies, &tally, 1);
        g_string_append_printf(out, " %*s", COLUMN_WIDTH - 1, profile->target->name);
        json_object_object_foreach(tally.self, name, count)
        {
            (void)count;
            profile_count(weights, name,
                          (int64_t)(finest_share * percent_of(profile, tally.self, name)));
        }
    }
    g_string_append(out, "  function (self)\n");
    g_autoptr(GPtrArray) names = rank(weights);

    for (guint row = 0; row < MIN(names->len, rows); row++) {
        for (guint i = 0; i < profiles->len; i++)
            g_string_append_printf(out, "%*.1f%%", COLUMN_WIDTH - 1,
                                   percent_of(profiles->pdata[i],
                                              g_array_index(tallies, Tally, i).self,
                                              names->pdata[row]));
        g_string_append_printf(out, "  %s\n", (const char *)names->pdata[row]);
    }
    note_omitted(names->len, rows, out);
}

static const ProfileCode *choose_code(const Profile *profile, const char *function)
{
    g_autoptr(GList) all = g_hash_table_get_values(profile->code);
    const ProfileCode *chosen = NULL;

    for (const GList *item = all; item; item = item->next) {
        const ProfileCode *code = item->data;

        if (code->instructions && code->instructions->len > 0 &&
            (!function || strcmp(code->name, function) == 0) &&
            (!chosen || code->samples > chosen->samples))
            chosen = code;
    }
    return chosen;
}

static uint64_t samples_at(const ProfileCode *code, guint index)
{
    const uint64_t offset =
        g_array_index(code->instructions, Instruction, index).address - code->start;

    return GPOINTER_TO_SIZE(g_hash_table_lookup(code->by_offset, GSIZE_TO_POINTER(offset)));
}

static bool is_near_samples(const ProfileCode *code, guint index)
{
    for (guint i = index - MIN(index, CONTEXT_INSTRUCTIONS);
         i <= index + CONTEXT_INSTRUCTIONS && i < code->instructions->len; i++)
        if (samples_at(code, i) > 0)
            return true;
    return false;
}

bool tables_annotate(const Profile *profile, const char *function, GString *out)
{
    const ProfileCode *code = choose_code(profile, function);
    const char *last_place = "";
    bool was_shown = false;

    if (!code)
        return false;
    g_string_append_printf(out, "\n%s on %s, %.1f%% of the samples:\n", code->name,
                           profile->target->name, percent(profile, code->samples));
    for (guint i = 0; i < code->instructions->len; i++) {
        const Instruction *instruction = &g_array_index(code->instructions, Instruction, i);
        const char *place = code->places->pdata[i];
        const bool is_shown = function || is_near_samples(code, i);
        char share[sizeof "100.0%"] = "";

        if (was_shown && !is_shown)
            g_string_append(out, "          ...\n");
        if (!(was_shown = is_shown))
            continue;
        g_autofree char *text = text_printable(instruction->text);

        if (samples_at(code, i) > 0)
            g_snprintf(share, sizeof share, "%.1f%%", percent(profile, samples_at(code, i)));
        g_string_append_printf(out, "  %6s  0x%" PRIx64 "  ", share, instruction->address);
        if (strcmp(place, last_place) == 0)
            g_string_append_printf(out, "%s\n", text);
        else
            g_string_append_printf(out, "%-32s  %s\n", text, place);
        last_place = place;
    }
    return true;
}
