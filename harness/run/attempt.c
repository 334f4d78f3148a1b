#include "run/attempt.h"

#include "base/files.h"
#include "base/progress.h"
#include "base/text.h"
#include "report/evidence.h"
#include "results/store.h"
#include "run/recorder.h"

#include <string.h>

static const double BAIL_OUT_GRACE_SECONDS = 1;

typedef struct {
    const Cell *cell;
    Recorder *recorder;
    double bailed_out_at; /* negative until then */
} Watcher;

static char *relative_directory(const Attempt *attempt)
{
    g_autofree char *first =
        results_case_directory(attempt->cell->target->name, attempt->cell->name);

    return attempt->number == 1 ? g_steal_pointer(&first)
                                : g_strdup_printf("%s/attempt-%u", first, attempt->number);
}

static char *directory_of(const Attempt *attempt)
{
    g_autofree char *relative = relative_directory(attempt);

    return g_build_filename(attempt->results_directory, relative, NULL);
}

static Json *tests_to_json(const TapSummary *tap)
{
    const TapSummary none = {0};
    Json *tests = json_object_new_object();

    tap = tap ? tap : &none;
    json_set_integer(tests, "planned", (int64_t)MIN(tap->planned, INT64_MAX));
    json_set_integer(tests, "passed", (int64_t)tap->passed);
    json_set_integer(tests, "failed", (int64_t)tap->failed);
    json_set_integer(tests, "skipped", (int64_t)tap->skipped);
    json_set_integer(tests, "todo", (int64_t)tap->todo);
    return tests;
}

static Json *expectation_to_json(const Expectation *expectation)
{
    Json *object = json_object_new_object();

    json_set_text(object, "verdict", expectation->verdict);
    json_set_text(object, "kind", expectation->kind);
    json_set_text(object, "culprit", expectation->culprit);
    json_set_text(object, "reason", expectation->reason);
    json_set_text(object, "place", expectation->place);
    return object;
}

static const char *origin_of(const Case *test)
{
    if (!test->build && test->sources)
        return test->sources[0];
    return !test->build && test->program ? test->program : test->directory;
}

/* Takes over the diagnosis. */
static Json *make_result(const Attempt *attempt, Verdict verdict, const char *reason,
                         Json *diagnosis)
{
    const Expectation *expectation = case_expectation(attempt->cell->test, attempt->cell->target);
    g_autofree char *directory = relative_directory(attempt);
    g_autofree char *origin = files_shorten(origin_of(attempt->cell->test));
    Json *result = json_object_new_object();

    json_set_text(result, "case", attempt->cell->name);
    json_set_text(result, "target", attempt->cell->target->name);
    json_set_text(result, "verdict", verdict_name(verdict));
    json_set_bool(result, "as_expected", verdict_is_expected(verdict, diagnosis, expectation));
    json_set_text(result, "reason", reason);
    json_set_number(result, "seconds", 0);
    json_set_text(result, "signal", NULL);
    json_set(result, "tests", tests_to_json(NULL));
    json_set_integer(result, "attempt", attempt->number);
    json_set_text(result, "host", attempt->host);
    json_set_text(result, "origin", origin);
    json_set_text(result, "directory", directory);
    if (attempt->allows_flaky)
        json_set_bool(result, "allows_flaky", true);
    if (expectation)
        json_set(result, "expected", expectation_to_json(expectation));
    if (verdict != VERDICT_PASS || expectation)
        json_set_text(result, "rerun", attempt->rerun);
    json_set(result, "diagnosis", diagnosis);
    return result;
}

Json *attempt_not_run(const Attempt *attempt, Verdict verdict, const char *reason)
{
    return make_result(attempt, verdict, reason, NULL);
}

static void keep_file(const char *directory, const char *name, const char *content)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);

    if (files_make_directory(directory, 0777, NULL))
        files_replace(path, content, -1, NULL);
}

Json *attempt_not_built(const Attempt *attempt, const char *log)
{
    g_autoptr(GRegex) complaint =
        g_regex_new("^(\\S*\\bld: )?(\\S*/(?=\\w+\\.o:))?\\K"
                    ".*(\\berror( at | in |:)|undefined reference|multiple definition).*$",
                    G_REGEX_MULTILINE | G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *line = g_regex_match(complaint, log, 0, &match) ? g_match_info_fetch(match, 0)
                                                                     : text_last_lines(log, 1);
    g_autofree char *summary = g_strdup_printf("It does not build: %.400s", line);
    g_autofree char *directory = directory_of(attempt);

    keep_file(directory, "stdout", "");
    keep_file(directory, "stderr", log);
    return make_result(attempt, VERDICT_FAIL, "it does not build",
                       diagnose_plainly("build", summary));
}

static void on_output(void *data, WireStream stream, WireBytes bytes)
{
    recorder_feed(((Watcher *)data)->recorder, stream, bytes);
}

static void on_position(void *data, const Scene *scene, double seconds, bool was_asked)
{
    const Cell *cell = ((const Watcher *)data)->cell;
    g_autofree char *position = diagnose_position(scene);
    g_autofree char *time = text_duration(seconds);
    g_autoptr(GString) text = g_string_new(NULL);

    evidence_line(text, 0, "archrig: %s on %s, after %s: %s", cell->name, cell->target->name, time,
                  position);
    if (was_asked) {
        g_autoptr(Json) threads = diagnose_threads(scene, NULL);

        evidence_write_threads(threads, true, text);
    }
    progress_write(stderr, text->str);
}

/* A program that has bailed out gets a moment to end by itself. */
static void on_turn(void *data, Session *session, const struct pollfd *polled)
{
    Watcher *watcher = data;
    const TapParser *parser = watcher->recorder->parser;

    (void)polled;
    if (!parser || !tap_parser_bailed_out(parser) || watcher->cell->test->build)
        return;
    if (watcher->bailed_out_at < 0)
        watcher->bailed_out_at = session_seconds(session);
    if (session_seconds(session) - watcher->bailed_out_at > BAIL_OUT_GRACE_SECONDS)
        session_kill(session);
}

static Verdict judge(const Attempt *attempt, const Recorder *recorder, const Outcome *outcome,
                     const TapSummary *tap, char **reason)
{
    const Case *test = attempt->cell->test;
    const bool needs_output = rules_read_output(&test->rules);
    g_autoptr(GMappedFile) output =
        needs_output ? g_mapped_file_new(recorder->out.path, FALSE, NULL) : NULL;
    const bool is_setup = test->setup && outcome->command < test->setup->len;
    const Evidence evidence = {
        .outcome = outcome,
        .tap = tap,
        .has_failed_point = recorder->has_failed_point,
        .has_bailed_out = recorder->parser && tap_parser_bailed_out(recorder->parser),
        .requires_tap = attempt->protocol == PROTOCOL_TAP,
        .rules = &test->rules,
        .output = output && recorder->out.size > 0 ? g_mapped_file_get_contents(output) : "",
        .output_length = output ? g_mapped_file_get_length(output) : 0,
        .setup_name =
            is_setup ? ((const Command *)test->setup->pdata[outcome->command])->program : NULL,
    };

    if (needs_output && (!output || recorder->out.size > LOG_HEAD_LIMIT)) {
        *reason =
            g_strdup_printf("its output is over %d MB, too much to match its patterns against",
                            LOG_HEAD_LIMIT >> 20);
        return VERDICT_ERROR;
    }
    return verdict_judge(&evidence, reason);
}

static Json *diagnose(Outcome *outcome, const TapSummary *tap, const char *directory)
{
    if (tap) {
        outcome->pace.points = tap->passed + tap->failed + tap->skipped + tap->todo;
        outcome->pace.planned = tap->planned;
    }
    Json *diagnosis = outcome_diagnose(outcome, directory);
    g_autofree char *gdb = evidence_gdb_command(diagnosis, directory);
    g_autoptr(GString) text = g_string_new(NULL);

    if (!diagnosis)
        return NULL;
    if (gdb)
        json_set_text(diagnosis, "gdb", gdb);
    evidence_line(text, 0, "%s", json_get_text_or_empty(diagnosis, "summary"));
    evidence_write(diagnosis, false, text);
    keep_file(directory, "stacks", text->str);
    return diagnosis;
}

static Json *conclude(const Attempt *attempt, Recorder *recorder, Outcome *outcome, GError **error)
{
    g_autoptr(GString) unflushed = outcome_unflushed(outcome);
    g_autofree char *reason = NULL;
    const TapSummary *tap;

    recorder_feed(recorder, WIRE_STDOUT,
                  (WireBytes){(const uint8_t *)unflushed->str, unflushed->len});
    if (!recorder_finish(recorder, &tap, error))
        return NULL;
    Verdict verdict = judge(attempt, recorder, outcome, tap, &reason);
    Json *diagnosis = verdict > VERDICT_SKIP ? diagnose(outcome, tap, recorder->directory) : NULL;

    if (verdict == VERDICT_HANG && json_has_text(diagnosis, "kind", "progressing"))
        verdict = VERDICT_TIMEOUT;
    if (diagnosis && unflushed->len > 0)
        json_set_integer(diagnosis, "unflushed_bytes", (int64_t)unflushed->len);
    Json *result = make_result(attempt, verdict, reason, diagnosis);

    g_autofree char *digest = job_digest(outcome->job);

    json_set_text(result, "job", digest);
    json_set_number(result, "seconds", outcome->seconds);
    json_set(result, "tests", tests_to_json(tap));
    if (tap && tap->is_tap && recorder->points_left_out > 0)
        json_set_integer(result, "points_left_out", (int64_t)recorder->points_left_out);
    if (outcome->end == JOB_SIGNALLED)
        json_set_text(result, "signal", outcome->detail);
    if (outcome->end == JOB_EXITED)
        json_set_integer(result, "exit_status", outcome->status);
    if (verdict > VERDICT_SKIP && json_length(recorder->failures) > 0)
        json_set(result, "failures", json_object_get(recorder->failures));
    return result;
}

Json *attempt_run(const Attempt *attempt, const Job *job, Guest *guest)
{
    g_autofree char *directory = directory_of(attempt);
    g_autoptr(GError) error = NULL;
    g_autoptr(Recorder) recorder = recorder_new(directory, attempt->protocol, &error);
    g_auto(Outcome) outcome = {0};
    Watcher watcher = {attempt->cell, recorder, -1};
    const Observer observer = {
        .output = on_output, .position = on_position, .turn = on_turn, .data = &watcher};
    Json *result = recorder && job_run(job, guest, &observer, &outcome, &error)
                       ? conclude(attempt, recorder, &outcome, &error)
                       : NULL;

    guest_read_console(guest);
    if (recorder && (guest->console->len > 0 || !json_has_text(result, "verdict", "pass")))
        keep_file(directory, "console", guest->console->str);
    if (result || error_is(error, ERROR_INTERRUPTED))
        return result;
    return attempt_not_run(attempt, VERDICT_ERROR, error->message);
}
