#include "results/cell.h"

#include "base/hash.h"

char *cell_key(const char *name, const char *target)
{
    return g_strconcat(target, "/", name, NULL);
}

char *cell_key_of(const Json *cell)
{
    return cell_key(json_get_text_or_empty(cell, "case"), json_get_text_or_empty(cell, "target"));
}

Json *cell_new(const char *name, const char *target)
{
    Json *cell = json_object_new_object();

    json_set_text(cell, "case", name);
    json_set_text(cell, "target", target);
    return cell;
}

unsigned cell_shard(const char *name, const char *target, unsigned count)
{
    g_autoptr(Hasher) hasher = hasher_new();

    hasher_add_string(hasher, name);
    hasher_add_string(hasher, target);
    g_autofree char *digits = hasher_name(hasher);

    return (unsigned)(g_ascii_strtoull(digits, NULL, 16) % count) + 1;
}

bool cell_misbehaved(const Json *result)
{
    static const char *const verdicts[] = {"fail", "crash", "hang", "timeout", NULL};

    return g_strv_contains(verdicts, json_get_text_or_empty(result, "verdict"));
}

bool cell_fails_gate(const Json *result)
{
    return !json_get_bool(result, "as_expected") && !json_has_text(result, "verdict", "error");
}

bool cell_is_unbuilt(const Json *result)
{
    return json_has_text(json_get(result, "diagnosis"), "kind", "build");
}
