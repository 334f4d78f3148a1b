/* JUnit XML: a suite for each target, and a class for each cell. The class has one test for the
 * verdict and one for each test point. */
#include "report/report.h"

#include "report/account.h"
#include "report/kept.h"
#include "report/markup.h"
#include "report/overview.h"

#include <inttypes.h>
#include <string.h>

/* GitLab refuses a file of over 30 MB. */
enum {
    OUTPUT_BUDGET = 8 << 20,
    LEAST_OUTPUT = 1 << 10,
    MOST_OUTPUT = 64 << 10
};

typedef struct {
    GString *body;
    size_t start; /* of this suite in it */
    unsigned tests, failures, errors, skipped;
    double seconds;
} Suite;

static void open_test(Suite *suite, const char *class, const char *name, double seconds)
{
    g_string_append(suite->body, "    <testcase");
    markup_attribute(suite->body, "classname", class);
    markup_attribute(suite->body, "name", name);
    g_string_append_printf(suite->body, " time=\"%.3f\"", seconds);
    suite->tests++;
    suite->seconds += seconds;
}

/* GitLab shows only the text, and Jenkins the message first. */
static void write_outcome(Suite *suite, const char *element, const char *type, const char *message,
                          const char *text)
{
    g_string_append_printf(suite->body, "      <%s", element);
    if (type)
        markup_attribute(suite->body, "type", type);
    markup_attribute(suite->body, "message", message);
    g_string_append_c(suite->body, '>');
    markup_append(suite->body, text);
    g_string_append_printf(suite->body, "</%s>\n", element);
    suite->failures += strcmp(element, "failure") == 0;
    suite->errors += strcmp(element, "error") == 0;
    suite->skipped += strcmp(element, "skipped") == 0;
}

static void write_stream(Suite *suite, const char *element, const char *text)
{
    if (!*text)
        return;
    g_string_append_printf(suite->body, "      <%s>", element);
    markup_append(suite->body, text);
    g_string_append_printf(suite->body, "</%s>\n", element);
}

static void write_verdict(const Report *report, const Json *result, const char *class,
                          size_t output_size, Suite *suite)
{
    const Standing standing = account_standing(result);
    const bool is_flaky_pass =
        standing == STANDING_EXCUSED && json_has_text(result, "verdict", "pass");
    const char *failure = standing == STANDING_ERROR ? "error" : "failure";
    g_autofree char *summary = account_summary(result);
    g_autoptr(GString) account = g_string_new(NULL);

    open_test(suite, class, json_get_text_or_empty(result, "case"),
              json_get_number(result, "seconds"));
    if (json_get_text(result, "origin"))
        markup_attribute(suite->body, "file", json_get_text(result, "origin"));
    g_string_append(suite->body, ">\n");
    if (standing >= STANDING_EXCUSED)
        account_write(report, result, true, account);
    if (standing == STANDING_PASSED)
        write_stream(suite, "system-out", summary);
    else if (standing >= STANDING_FAILED || is_flaky_pass)
        write_outcome(suite, is_flaky_pass ? "flakyFailure" : failure, account_verdict(result),
                      summary, account->str);
    else
        write_outcome(suite, "skipped", NULL, summary, account->str);
    if (standing >= STANDING_EXCUSED) {
        g_autofree char *out = kept_ending(report, account_witness(result), "stdout", output_size);
        g_autofree char *err = kept_ending(report, account_witness(result), "stderr", output_size);

        write_stream(suite, "system-out", out);
        write_stream(suite, "system-err", err);
    }
    g_string_append(suite->body, "    </testcase>\n");
}

/* GitLab drops a test whose name it has seen. A number would change with each point put before
 * it, and lose the test's history, so only repeats get one. */
static char *name_point(const Json *point, GHashTable *uses)
{
    const char *given = json_get_text_or_empty(point, "name");
    g_autofree char *base =
        *given ? g_strdup(given)
               : g_strdup_printf("point %" PRId64, json_get_integer(point, "number"));
    char *name = g_strdup(base);
    unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(uses, base));

    while (g_hash_table_contains(uses, name)) {
        g_free(name);
        name = g_strdup_printf("%s (%u)", base, ++count);
    }
    g_hash_table_insert(uses, g_strdup(name), GUINT_TO_POINTER(1));
    g_hash_table_insert(uses, g_steal_pointer(&base), GUINT_TO_POINTER(MAX(count, 1)));
    return name;
}

typedef struct {
    Suite *suite;
    const char *name;
    bool is_rejected;
    GHashTable *uses;
} Class;

/* A point is a failure only where the gate rejects its cell, so that the two agree. */
static void write_point(Json *point, void *data)
{
    const Class *class = data;
    Suite *suite = class->suite;
    const bool has_failed = json_has_text(point, "status", "fail");
    const char *details = json_get_text_or_empty(point, "details");
    g_autofree char *name = name_point(point, class->uses);

    open_test(suite, class->name, name, 0);
    if (json_has_text(point, "status", "pass")) {
        g_string_append(suite->body, "/>\n");
        return;
    }
    g_string_append(suite->body, ">\n");
    if (has_failed && class->is_rejected)
        write_outcome(suite, "failure", "fail", "not ok", details);
    else
        write_outcome(suite, "skipped", NULL,
                      has_failed ? "not ok, which the gate accepts"
                                 : json_get_text_or_empty(point, "reason"),
                      details);
    g_string_append(suite->body, "    </testcase>\n");
}

static void write_points(const Report *report, const Json *result, const char *class, Suite *suite)
{
    g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    g_hash_table_insert(uses, g_strdup(json_get_text_or_empty(result, "case")),
                        GUINT_TO_POINTER(1));
    const size_t left_out =
        kept_points(report, result, SIZE_MAX, write_point,
                    &(Class){suite, class, account_standing(result) >= STANDING_FAILED, uses});

    if (left_out == 0)
        return;
    g_autofree char *message =
        g_strdup_printf("%zu more test points were judged, but not stored", left_out);

    open_test(suite, class, "further points", 0);
    g_string_append(suite->body, ">\n");
    write_outcome(suite, "skipped", NULL, message, message);
    g_string_append(suite->body, "    </testcase>\n");
}

static void write_trouble(Suite *suite, const char *class, const char *name, const char *text)
{
    open_test(suite, class, name, 0);
    g_string_append(suite->body, ">\n");
    write_outcome(suite, "error", "error", text, text);
    g_string_append(suite->body, "    </testcase>\n");
}

static Suite open_suite(GString *out)
{
    return (Suite){.body = out, .start = out->len};
}

/* The counts are known last, and go in front: a second copy of the body could be large. */
static void close_element(const Suite *suite, int indent, const char *element, const char *name,
                          const char *more)
{
    g_autoptr(GString) tag = g_string_new(NULL);

    g_string_printf(tag, "%*s<%s", indent, "", element);
    markup_attribute(tag, "name", name);
    g_string_append_printf(tag, " tests=\"%u\" failures=\"%u\" errors=\"%u\" time=\"%.3f\"%s>\n",
                           suite->tests, suite->failures, suite->errors, suite->seconds, more);
    g_string_insert(suite->body, (gssize)suite->start, tag->str);
    g_string_append_printf(suite->body, "%*s</%s>\n", indent, "", element);
}

static void add_suite(Suite *all, const char *name, const Suite *suite)
{
    g_autofree char *skipped = g_strdup_printf(" skipped=\"%u\"", suite->skipped);

    if (suite->body->len == suite->start)
        return;
    close_element(suite, 2, "testsuite", name, skipped);
    all->tests += suite->tests;
    all->failures += suite->failures;
    all->errors += suite->errors;
    all->seconds += suite->seconds;
}

static void add_run_suite(const Report *report, Suite *all)
{
    g_autoptr(GPtrArray) problems = overview_problems(report), notes = overview_notes(report);
    g_autoptr(GString) text = g_string_new(NULL);
    Suite suite = open_suite(all->body);

    for (guint i = 0; i < problems->len; i++)
        write_trouble(&suite, "archrig", problems->pdata[i], problems->pdata[i]);
    for (guint i = 0; i < notes->len; i++)
        g_string_append_printf(text, "%s\n", (const char *)notes->pdata[i]);
    write_stream(&suite, "system-out", text->str);
    add_suite(all, "archrig", &suite);
}

void report_junit(const Report *report, GString *out)
{
    const Json *list = json_get(report->results, "results"),
               *targets = json_get(report->results, "targets");
    g_autoptr(GPtrArray) rows = overview_rows(report);
    Suite all = open_suite(g_string_append(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"));
    size_t streams = 1;

    for (size_t i = 0; i < json_length(list); i++)
        streams += account_standing(json_at(list, i)) >= STANDING_EXCUSED ? 2 : 0;
    for (size_t t = 0; t < json_length(targets); t++) {
        const char *target = json_get_text_or_empty(json_at(targets, t), "name");
        Suite suite = open_suite(out);

        for (guint i = 0; i < rows->len; i++) {
            const Row *row = rows->pdata[i];
            g_autofree char *class = g_strconcat(target, ".", row->name, NULL);

            if (overview_is_unfinished(row->cells[t])) {
                write_trouble(&suite, class, row->name, "not run");
            } else if (row->cells[t]) {
                write_verdict(report, row->cells[t], class,
                              CLAMP(OUTPUT_BUDGET / streams, LEAST_OUTPUT, MOST_OUTPUT), &suite);
                write_points(report, row->cells[t], class, &suite);
            }
        }
        add_suite(&all, target, &suite);
    }
    add_run_suite(report, &all);
    close_element(&all, 0, "testsuites", "archrig", "");
}
