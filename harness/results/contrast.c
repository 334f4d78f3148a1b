#include "results/contrast.h"

#include "base/text.h"
#include "results/cell.h"

#include <string.h>

Json *results_describe_target(const Target *target)
{
    const TargetFacts *facts = &target->facts;
    Json *object = json_object_new_object();

    json_set_text(object, "name", target->name);
    json_set_text(object, "byte_order", facts->is_big_endian ? "big" : "little");
    json_set_integer(object, "word_size", facts->word_size);
    json_set_text(object, "char", facts->has_signed_char ? "signed" : "unsigned");
    json_set_integer(object, "page_size", facts->page_size);
    json_set_bool(object, "strict_alignment", facts->has_strict_alignment);
    return object;
}

static const char *const fact_keys[] = {"byte_order", "word_size", "char", "page_size",
                                        "strict_alignment"};

static char *word_fact(const Json *target, size_t fact)
{
    const char *key = fact_keys[fact];

    switch (fact) {
    case 0:
        return g_strdup_printf("%s-endian byte order", json_get_text_or_empty(target, key));
    case 1:
        return g_strdup_printf("a word size of %d bits", (int)json_get_integer(target, key));
    case 2:
        return g_strdup_printf("%s char", json_get_text_or_empty(target, key));
    case 3:
        return g_strdup_printf("a page size of %dK", (int)json_get_integer(target, key) / 1024);
    default:
        return g_strdup(json_get_bool(target, key) ? "strict alignment" : "no strict alignment");
    }
}

/* A fact sets them apart if no failing target has a value that a passing one has. */
static void add_fact(const GPtrArray *failing, const GPtrArray *passing, size_t fact,
                     GPtrArray *phrases)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new_null_terminated(0, g_free, TRUE);

    for (guint i = 0; i < failing->len; i++) {
        g_autofree char *value = word_fact(failing->pdata[i], fact);

        for (guint j = 0; j < passing->len; j++)
            if (json_object_equal(json_get(failing->pdata[i], fact_keys[fact]),
                                  json_get(passing->pdata[j], fact_keys[fact])))
                return;
        if (!g_ptr_array_find_with_equal_func(values, value, g_str_equal, NULL))
            g_ptr_array_add(values, g_steal_pointer(&value));
    }
    g_autofree char *joined = g_strjoinv(" or ", (GStrv)values->pdata);
    GString *phrase = g_string_new(joined);

    g_string_replace(phrase, "or a page size of", "or", 0);
    g_ptr_array_add(phrases, g_string_free(phrase, FALSE));
}

static char *word_contrast(const GPtrArray *failing, const GPtrArray *passing)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) phrases = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < passing->len; i++)
        g_ptr_array_add(names, g_strdup(json_get_text_or_empty(passing->pdata[i], "name")));
    for (size_t fact = 0; fact < G_N_ELEMENTS(fact_keys); fact++)
        add_fact(failing, passing, fact, phrases);
    g_autofree char *places = text_join(names);
    g_autofree char *facts = text_join(phrases);

    if (phrases->len == 0)
        return g_strdup_printf("it passes on %s", places);
    return g_strdup_printf("it passes on %s, and only the failing target%s %s", places,
                           failing->len == 1 ? " has" : "s have", facts);
}

static void add_contrast(const GPtrArray *row, const Json *targets)
{
    g_autoptr(GPtrArray) failing = g_ptr_array_new();
    g_autoptr(GPtrArray) passing = g_ptr_array_new();

    for (guint i = 0; i < row->len; i++) {
        for (size_t j = 0; j < json_length(targets); j++)
            if (json_has_text(json_at(targets, j), "name",
                              json_get_text(row->pdata[i], "target")) &&
                (cell_misbehaved(row->pdata[i]) || json_has_text(row->pdata[i], "verdict", "pass")))
                g_ptr_array_add(cell_misbehaved(row->pdata[i]) ? failing : passing,
                                json_at(targets, j));
    }
    if (failing->len == 0 || passing->len == 0)
        return;
    g_autofree char *contrast = word_contrast(failing, passing);

    for (guint i = 0; i < row->len; i++) {
        Json *diagnosis = json_get(row->pdata[i], "diagnosis");
        g_autofree char *summary = g_strdup(json_get_text(diagnosis, "summary"));

        if (!cell_misbehaved(row->pdata[i]))
            continue;
        json_set_text(row->pdata[i], "contrast", contrast);
        if (summary && *summary)
            json_set_format(diagnosis, "summary", "%.*s; %s.",
                            (int)strlen(summary) - g_str_has_suffix(summary, "."), summary,
                            contrast);
    }
}

/* A results.json has contrasts already, from fewer targets than a merge may bring. */
static void remove_contrast(Json *result)
{
    if (!json_get_text(result, "contrast"))
        return;
    Json *diagnosis = json_get(result, "diagnosis");
    const char *summary = json_get_text_or_empty(diagnosis, "summary");
    g_autofree char *ending = g_strdup_printf("; %s.", json_get_text(result, "contrast"));

    if (g_str_has_suffix(summary, ending))
        json_set_format(diagnosis, "summary", "%.*s.", (int)(strlen(summary) - strlen(ending)),
                        summary);
    json_object_object_del(result, "contrast");
}

void results_add_contrasts(Json *results)
{
    const Json *list = json_get(results, "results");
    g_autoptr(GHashTable) rows =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    GHashTableIter entries;
    void *row;

    for (size_t i = 0; i < json_length(list); i++) {
        const char *name = json_get_text_or_empty(json_at(list, i), "case");

        remove_contrast(json_at(list, i));
        if (!g_hash_table_contains(rows, name))
            g_hash_table_insert(rows, g_strdup(name), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(rows, name), json_at(list, i));
    }
    g_hash_table_iter_init(&entries, rows);
    while (g_hash_table_iter_next(&entries, NULL, &row))
        add_contrast(row, json_get(results, "targets"));
}
