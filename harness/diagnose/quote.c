#include "diagnose/quote.h"

#include "diagnose/listing.h"

enum {
    MAX_QUOTED_LINES = 256 /* each costs the reading of a file */
};

static char *read_line(const char *path, unsigned line)
{
    g_autoptr(GArray) no_samples = g_array_new(FALSE, FALSE, sizeof(unsigned));
    g_autoptr(Json) rows = listing_source_to_json(path, line, line, no_samples);

    return g_strchug(g_strdup(json_get_text_or_empty(json_at(rows, 0), "text")));
}

static void quote_frame(Json *frame, GHashTable *quoted)
{
    const char *path = json_get_text(frame, "path");
    const unsigned line = (unsigned)json_get_integer(frame, "line");

    if (!path || !json_get_bool(frame, "user"))
        return;
    g_autofree char *place = g_strdup_printf("%s:%u", path, line);
    char *text = g_hash_table_lookup(quoted, place);

    if (!text && g_hash_table_size(quoted) < MAX_QUOTED_LINES)
        g_hash_table_insert(quoted, g_steal_pointer(&place), text = read_line(path, line));
    if (text && *text)
        json_set_text(frame, "source", text);
}

void quote_frames(const Json *threads)
{
    g_autoptr(GHashTable) quoted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    for (size_t i = 0; i < json_length(threads); i++) {
        const Json *frames = json_get(json_at(threads, i), "frames");

        for (size_t j = 0; j < json_length(frames); j++)
            quote_frame(json_at(frames, j), quoted);
    }
}
