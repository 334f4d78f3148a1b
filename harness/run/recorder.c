#include "run/recorder.h"

#include "base/files.h"

#include <string.h>

enum {
    KEPT_FAILURES = 10,
    MAX_STORED_POINTS = 100 * 1000,
    MAX_POINTS_SIZE = 32 << 20
};

static Json *point_to_json(const TapPoint *point)
{
    static const char *const statuses[] = {[TAP_POINT_PASS] = "pass",
                                           [TAP_POINT_FAIL] = "fail",
                                           [TAP_POINT_SKIP] = "skip",
                                           [TAP_POINT_TODO] = "todo"};
    Json *object = json_object_new_object();

    json_set_integer(object, "number", (int64_t)MIN(point->number, INT64_MAX));
    json_set_text(object, "status", statuses[point->status]);
    json_set_text(object, "name", point->name);
    if (point->depth > 0)
        json_set_integer(object, "depth", point->depth);
    if (point->reason)
        json_set_text(object, "reason", point->reason);
    if (point->details)
        json_set_text(object, "details", point->details);
    return object;
}

static void record_point(const TapPoint *point, void *data)
{
    Recorder *recorder = data;
    const bool is_failure = point->status == TAP_POINT_FAIL;

    recorder->has_failed_point |= is_failure;
    if (is_failure && json_length(recorder->failures) < KEPT_FAILURES)
        json_append(recorder->failures, point_to_json(point));
    if (recorder->points_stored == MAX_STORED_POINTS || recorder->points.size > MAX_POINTS_SIZE) {
        recorder->points_left_out++;
        return;
    }
    recorder->points_stored++;
    if (!recorder->points.path)
        log_open(&recorder->points, recorder->directory, "points.jsonl",
                 NULL); /* or its writes fail */
    g_autoptr(Json) object = point_to_json(point);
    g_autofree char *line = g_strconcat(json_line(object), "\n", NULL);

    log_write(&recorder->points, line, strlen(line));
}

Recorder *recorder_new(const char *directory, Protocol protocol, GError **error)
{
    g_autoptr(Recorder) recorder = g_new0(Recorder, 1);

    recorder->directory = g_strdup(directory);
    recorder->failures = json_object_new_array();
    if (protocol != PROTOCOL_EXIT)
        recorder->parser = tap_parser_new(protocol == PROTOCOL_TAP, record_point, recorder);
    if (!files_make_directory(directory, 0777, error) ||
        !log_open(&recorder->out, directory, "stdout", error) ||
        !log_open(&recorder->err, directory, "stderr", error))
        return NULL;
    return g_steal_pointer(&recorder);
}

void recorder_free(Recorder *recorder)
{
    g_clear_pointer(&recorder->parser, tap_parser_free);
    log_clear(&recorder->out);
    log_clear(&recorder->err);
    log_clear(&recorder->points);
    json_object_put(recorder->failures);
    g_free(recorder->directory);
    g_free(recorder);
}

void recorder_feed(Recorder *recorder, WireStream stream, WireBytes bytes)
{
    log_write(stream == WIRE_STDOUT ? &recorder->out : &recorder->err, bytes.data, bytes.length);
    if (stream == WIRE_STDOUT && recorder->parser)
        tap_parser_feed(recorder->parser, bytes.data, bytes.length);
}

bool recorder_finish(Recorder *recorder, const TapSummary **tap, GError **error)
{
    *tap = recorder->parser ? tap_parser_finish(recorder->parser) : NULL;
    if (*tap && !(*tap)->is_tap && recorder->points.path)
        unlink(recorder->points.path); /* bare "ok" lines, which were no test points after all */
    return log_finish(&recorder->out, error) && log_finish(&recorder->err, error) &&
           log_finish(&recorder->points, error);
}
