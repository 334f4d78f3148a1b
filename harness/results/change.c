#include "results/change.h"

#include "results/cell.h"

static void copy_field(const Json *from, const char *key, Json *to)
{
    if (json_get(from, key))
        json_set(to, key, json_object_get(json_get(from, key)));
}

/* As the suite alone has it. */
static bool is_expected_by_suite(const Json *result)
{
    const Json *earlier = json_get(result, "baseline");

    return json_has_text(result, "verdict", "skip") && !json_get_bool(result, "flaky")
               ? true
               : json_get_bool(result, "as_expected") && !json_has_text(earlier, "change", "known");
}

Json *change_outcome(const Json *result)
{
    const Json *diagnosis = json_get(result, "diagnosis"), *failures = json_get(result, "failures");
    Json *outcome = json_object_new_object();

    copy_field(result, "verdict", outcome);
    json_set_bool(outcome, "as_expected", is_expected_by_suite(result));
    copy_field(result, "signal", outcome);
    copy_field(result, "flaky", outcome);
    if (diagnosis) {
        Json *brief = json_set(outcome, "diagnosis", json_object_new_object());

        copy_field(diagnosis, "kind", brief);
        copy_field(diagnosis, "culprit", brief);
    }
    if (json_length(failures) == 0)
        return outcome;
    copy_field(json_get(result, "tests"), "failed",
               json_set(outcome, "tests", json_object_new_object()));
    Json *points = json_set(outcome, "failures", json_object_new_array());

    for (size_t i = 0; i < json_length(failures); i++) {
        Json *point = json_append(points, json_object_new_object());

        copy_field(json_at(failures, i), "number", point);
        copy_field(json_at(failures, i), "name", point);
    }
    return outcome;
}

static bool same_field(const Json *one, const Json *other, const char *key)
{
    return json_object_equal(json_get(one, key), json_get(other, key));
}

/* Names may hold values that vary, and numbers move when a point is added; either will do. */
static bool has_point(const Json *points, const Json *point)
{
    for (size_t i = 0; i < json_length(points); i++)
        if (same_field(json_at(points, i), point, "number") ||
            (*json_get_text_or_empty(point, "name") &&
             same_field(json_at(points, i), point, "name")))
            return true;
    return false;
}

static int64_t failed_points(const Json *result)
{
    return json_get_integer(json_get(result, "tests"), "failed");
}

static bool fails_alike(const Json *old, const Json *result)
{
    const Json *old_points = json_get(old, "failures"), *points = json_get(result, "failures");
    const bool knows_all_points = (int64_t)json_length(old_points) >= failed_points(old);

    for (size_t i = 0; knows_all_points && i < json_length(points); i++)
        if (!has_point(old_points, json_at(points, i)))
            return false;
    return !cell_is_unbuilt(result) && same_field(old, result, "verdict") &&
           same_field(old, result, "signal") &&
           same_field(json_get(old, "diagnosis"), json_get(result, "diagnosis"), "kind") &&
           failed_points(result) <= failed_points(old);
}

static bool is_known(const Json *old, const Json *result)
{
    if (json_get_bool(result, "flaky"))
        return json_get_bool(old, "flaky") ||
               fails_alike(old, cell_misbehaved(result)
                                    ? result
                                    : json_at(json_get(result, "other_attempts"), 0));
    if (!cell_misbehaved(result)) /* an unexpected pass */
        return same_field(old, result, "verdict") && !json_get_bool(old, "as_expected") &&
               !json_get_bool(old, "flaky");
    return fails_alike(old, result);
}

static const char *name_change(const Json *old, const Json *result, bool is_expected)
{
    const bool had_run =
        !json_has_text(old, "verdict", "skip") && !json_has_text(old, "verdict", "error");

    if (!old)
        return "new";
    if (json_has_text(result, "verdict", "error"))
        return NULL;
    if (json_has_text(result, "verdict", "skip") && had_run)
        return "regressed";
    if (!is_expected && is_known(old, result))
        return "known";
    if (json_has_text(result, "verdict", "pass") && !json_get_bool(result, "flaky") &&
        (cell_misbehaved(old) || json_get_bool(old, "flaky")))
        return "fixed";
    return is_expected ? NULL : "regressed";
}

void change_judge(const Json *old, Json *result)
{
    const bool is_expected = is_expected_by_suite(result);
    const char *change = name_change(old, result, is_expected);
    const bool is_accepted =
        g_strcmp0(change, "known") == 0 || (is_expected && g_strcmp0(change, "regressed") != 0);

    if (is_accepted != json_get_bool(result, "as_expected"))
        json_set_bool(result, "as_expected", is_accepted);
    json_object_object_del(result, "baseline");
    if (!change)
        return;
    Json *judgement = json_set(result, "baseline", json_object_new_object());

    json_set_text(judgement, "change", change);
    json_set_text(judgement, "verdict", json_get_text(old, "verdict"));
}
