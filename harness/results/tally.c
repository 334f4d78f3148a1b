#include "results/tally.h"

#include "results/cell.h"

enum {
    KEPT_OTHERS = 3
};

static void keep(Json **field, Json *attempt)
{
    json_object_put(*field);
    *field = json_object_get(attempt);
}

void tally_clear(Tally *tally)
{
    json_object_put(tally->last);
    json_object_put(tally->last_success);
    json_object_put(tally->first_failure);
    json_object_put(tally->unexpected);
    *tally = (Tally){0};
}

void tally_add(Tally *tally, Json *attempt)
{
    keep(&tally->last, attempt);
    if (json_get_bool(attempt, "as_expected")) {
        tally->successes++;
        keep(&tally->last_success, attempt);
        return;
    }
    if (!cell_fails_gate(attempt))
        tally->errors++;
    else if (tally->failures++ == 0)
        keep(&tally->first_failure, attempt);
    if (!tally->unexpected)
        tally->unexpected = json_object_new_array();
    if (json_length(tally->unexpected) <= KEPT_OTHERS)
        json_append(tally->unexpected, json_object_get(attempt));
}

/* The first failure leads, since it is the evidence for a flaky pass. */
static Json *other_attempts(const Tally *tally, const Json *standing)
{
    Json *others = json_object_new_array();

    if (tally->first_failure && tally->first_failure != standing)
        json_append(others, json_object_get(tally->first_failure));
    for (size_t i = 0; i < json_length(tally->unexpected); i++) {
        Json *attempt = json_at(tally->unexpected, i);

        if (attempt != standing && attempt != tally->first_failure &&
            json_length(others) < KEPT_OTHERS)
            json_append(others, json_object_get(attempt));
    }
    for (size_t i = 0; i < json_length(others); i++)
        json_object_object_del(json_at(others, i), "continues");
    return others;
}

static void mark_flaky(const Tally *tally, Json *result)
{
    const Json *failure = tally->first_failure;
    const char *why = json_get_text(failure, "reason");

    json_set_bool(result, "flaky", true);
    json_set_bool(result, "as_expected",
                  json_get_bool(result, "as_expected") && json_get_bool(result, "allows_flaky"));
    json_set_text(result, "rerun", json_get_text(failure, "rerun"));
    json_set_format(result, "reason", "flaky: %u of %u attempts failed, the first as a %s%s%s%s",
                    tally->failures, tally->failures + tally->successes,
                    json_get_text(failure, "verdict"), why ? " (" : "", why ? why : "",
                    why ? ")" : "");
}

Json *tally_conclude(Tally *tally, bool is_repeat)
{
    const unsigned attempts = tally->successes + tally->failures + tally->errors;
    const bool is_flaky = tally->successes > 0 && tally->failures > 0;
    const bool is_cut_short =
        json_has_text(tally->last, "verdict", "error") || json_get_bool(tally->last, "continues");
    const bool success_stands =
        is_flaky && !is_cut_short && (!is_repeat || json_get_bool(tally->last, "allows_flaky"));
    Json *result = success_stands         ? tally->last_success
                   : tally->first_failure ? tally->first_failure
                                          : tally->last;
    g_autoptr(Json) others = other_attempts(tally, result);

    json_object_object_del(result, "continues");
    if (attempts > 1)
        json_set_integer(result, "attempts", attempts);
    if (is_flaky)
        mark_flaky(tally, result);
    if (json_length(others) > 0)
        json_set(result, "other_attempts", g_steal_pointer(&others));
    json_object_get(result);
    tally_clear(tally);
    return result;
}
