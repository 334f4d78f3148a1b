/* Nothing of one job reaches the next, so the tests that one depends on run again in its job.
 * CTest has already turned fixtures into DEPENDS. */
#include "suite/ctest.h"

typedef struct {
    const Json *tests;
    const GPtrArray *cases;
    GHashTable *index_by_name;
    GHashTable *visited;
    GHashTable *required; /* the fixtures that must be set up with success */
    Case *dependent;
} Ordering;

typedef void (*Visit)(const Ordering *ordering, size_t index);

static void visit_dependencies(const Ordering *ordering, size_t index, Visit visit)
{
    const Json *names = ctest_property(json_at(ordering->tests, index), "DEPENDS");

    for (size_t i = 0; i < json_length(names); i++) {
        void *found;

        if (g_hash_table_lookup_extended(ordering->index_by_name, json_text_at(names, i), NULL,
                                         &found))
            visit(ordering, GPOINTER_TO_SIZE(found));
    }
}

static bool is_required(const Ordering *ordering, size_t index)
{
    const Json *fixtures = ctest_property(json_at(ordering->tests, index), "FIXTURES_SETUP");

    for (size_t i = 0; i < json_length(fixtures); i++)
        if (g_hash_table_contains(ordering->required, json_text_at(fixtures, i)))
            return true;
    return false;
}

static void note_fixtures(const Ordering *ordering, size_t index);

static void note_fixtures_if_required(const Ordering *ordering, size_t index)
{
    if (is_required(ordering, index))
        note_fixtures(ordering, index);
}

static void note_fixtures(const Ordering *ordering, size_t index)
{
    const Json *fixtures = ctest_property(json_at(ordering->tests, index), "FIXTURES_REQUIRED");
    bool has_new = false;

    for (size_t i = 0; i < json_length(fixtures); i++)
        has_new |= g_hash_table_add(ordering->required, g_strdup(json_text_at(fixtures, i)));
    if (has_new)
        visit_dependencies(ordering, index, note_fixtures_if_required);
}

/* What a set-up prints must not pass for the test's own TAP, nor match its patterns. */
static char *setup_script(const Case *test, const Case *earlier, bool must_pass)
{
    const char *run = rules_read_output(&test->rules) ? "\"$@\" >/dev/null 2>&1" : "\"$@\" >&2";

    return must_pass ? g_strdup_printf("%s || { status=$?; test $status = %d || exit $status; }",
                                       run, earlier->rules.skip_status)
                     : g_strconcat(run, " || true", NULL);
}

static void add_setup(Case *test, const Case *earlier, bool must_pass)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *script = setup_script(test, earlier, must_pass);

    if (earlier->skip_reason)
        return;
    if (earlier->refusal) {
        case_refuse(test, "it depends on %s, and %s", earlier->name, earlier->refusal);
        return;
    }
    if (must_pass && (earlier->rules.is_inverted || rules_read_output(&earlier->rules)))
        case_refuse(test,
                    "its FIXTURES_REQUIRED needs %s, whose WILL_FAIL or patterns are not supported "
                    "in a fixture",
                    earlier->name);
    g_strv_builder_add_many(builder, "/bin/sh", "-c", script, "sh", NULL);
    for (GStrv word = earlier->command; *word; word++)
        g_strv_builder_add(builder, *word);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);

    g_ptr_array_add(test->setup, command_new(earlier->name, (const char *const *)arguments,
                                             (const char *const *)earlier->environment,
                                             earlier->working_directory));
    test->setup_timeout += earlier->timeout;
}

static void add_in_order(const Ordering *ordering, size_t index)
{
    if (!g_hash_table_add(ordering->visited, GSIZE_TO_POINTER(index)))
        return;
    visit_dependencies(ordering, index, add_in_order);
    add_setup(ordering->dependent, ordering->cases->pdata[index], is_required(ordering, index));
}

void ctest_add_setups(const Json *tests, const GPtrArray *cases)
{
    g_autoptr(GHashTable) index_by_name = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; i < cases->len; i++)
        g_hash_table_insert(index_by_name, ((Case *)cases->pdata[i])->name, GSIZE_TO_POINTER(i));
    for (size_t i = 0; i < cases->len; i++) {
        g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
        g_autoptr(GHashTable) required =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        const Ordering ordering = {tests, cases, index_by_name, visited, required, cases->pdata[i]};

        ordering.dependent->setup = g_ptr_array_new_with_free_func((GDestroyNotify)command_free);
        g_hash_table_add(visited, GSIZE_TO_POINTER(i));
        note_fixtures(&ordering, i);
        visit_dependencies(&ordering, i, add_in_order);
    }
}
