#include "suite/matrix.h"

#include "base/files.h"
#include "base/text.h"
#include "suite/collect.h"
#include "target/registry.h"

#include <fnmatch.h>
#include <string.h>

/* A project's test is one Case for each target, all with one identity. */
static char *identity_of(const Case *test)
{
    const char *file = test->selector[1] ? NULL : test->sources ? test->sources[0] : test->program;
    g_autofree char *folder = file ? g_path_get_dirname(file) : g_strdup(test->directory);

    return g_strconcat(folder, "/", test->name, NULL);
}

static const char *with_one_more_folder(const char *identity, const char *name)
{
    if (name > identity)
        name--;
    while (name > identity && name[-1] != '/')
        name--;
    return name;
}

/* Each name is the end of the case's identity, lengthened until no other case has it. */
static GPtrArray *choose_names(Matrix *matrix, GPtrArray *identities)
{
    GPtrArray *names = g_ptr_array_new();

    for (guint i = 0; i < matrix->cases->len; i++) {
        const Case *test = matrix->cases->pdata[i];
        g_autofree char *text = identity_of(test);
        char *identity = g_string_chunk_insert_const(matrix->names, text);

        g_ptr_array_add(identities, identity);
        g_ptr_array_add(names, identity + strlen(identity) - strlen(test->name));
    }
    for (bool has_clash = true; has_clash;) {
        g_autoptr(GHashTable) owners = g_hash_table_new(g_str_hash, g_str_equal);
        g_autoptr(GHashTable) clashes = g_hash_table_new(g_str_hash, g_str_equal);

        for (guint i = 0; i < names->len; i++) {
            const void *owner = g_hash_table_lookup(owners, names->pdata[i]);

            if (owner && owner != identities->pdata[i])
                g_hash_table_add(clashes, names->pdata[i]);
            g_hash_table_insert(owners, names->pdata[i], identities->pdata[i]);
        }
        has_clash = g_hash_table_size(clashes) > 0;
        for (guint i = 0; i < names->len; i++)
            if (g_hash_table_contains(clashes, names->pdata[i]))
                names->pdata[i] = (char *)identities->pdata[i] +
                                  (with_one_more_folder(identities->pdata[i], names->pdata[i]) -
                                   (const char *)identities->pdata[i]);
    }
    return names;
}

static bool matches(const char *pattern, const Case *test, const char *identity)
{
    if (strcmp(pattern, test->name) == 0 || fnmatch(pattern, test->name, 0) == 0)
        return true;
    if (!strchr(pattern, '/') && !case_is_source(pattern))
        return false;
    g_autofree char *anywhere = g_strconcat("*/", pattern, NULL);

    return fnmatch(anywhere, identity, 0) == 0 ||
           (test->sources && fnmatch(anywhere, test->sources[0], 0) == 0);
}

static bool apply_patterns(const Collection *found, const GPtrArray *identities,
                           const GPtrArray *names, bool *is_selected, GError **error)
{
    const GPtrArray *cases = found->cases;

    for (guint i = 0; i < cases->len; i++)
        is_selected[i] =
            found->patterns->len == 0 || g_hash_table_contains(found->named, cases->pdata[i]);
    for (guint p = 0; p < found->patterns->len; p++) {
        const char *pattern = found->patterns->pdata[p];
        bool is_used = false;

        /* A project that did not build stands for all its tests, the wanted one among them. */
        for (guint i = 0; i < cases->len; i++) {
            const Case *test = cases->pdata[i];

            if (test->build_log || matches(pattern, test, identities->pdata[i]))
                is_used = is_selected[i] = true;
        }
        if (is_used)
            continue;
        g_autofree const char **candidates = g_new0(const char *, names->len + 1);

        for (guint i = 0; i < names->len; i++)
            candidates[i] = names->pdata[i];
        g_autofree char *suggestion = text_suggest(pattern, candidates);

        return fail(error, ERROR_USAGE, "'%s' matches no case, file or directory%s", pattern,
                    suggestion);
    }
    return true;
}

/* A program runs where its header says. */
static bool add_program_cells(Matrix *matrix, const Selection *selection, const Case *test,
                              const char *name, bool is_named, GError **error)
{
    g_autoptr(ElfInfo) info = elf_info_read(test->program, error);
    const guint before = matrix->cells->len;

    if (!info)
        return false;
    g_autofree char *shown = files_shorten(test->program);
    g_autofree char *kind = elf_abi_describe(&info->abi);
    const Target *natural = registry_for_abi(&info->abi);

    if (!info->is_loadable)
        return fail(error, ERROR_USAGE, "%s is an object file or a core, not a program", shown);
    if (!natural)
        return fail(error, ERROR_USAGE, "%s is a %s program, which no target runs", shown, kind);
    for (guint i = 0; i < selection->targets->len; i++) {
        const Target *target = selection->targets->pdata[i];

        if (target_runs(target, &info->abi) && case_runs_on(test, target) &&
            (target->facts.word_size == info->abi.word_size || selection->targets->len == 1))
            g_array_append_vals(matrix->cells, &(Cell){test, target, name}, 1);
    }
    if (matrix->cells->len == before && !selection->are_targets_chosen)
        g_array_append_vals(matrix->cells, &(Cell){test, natural, name}, 1);
    return matrix->cells->len > before || !is_named ||
           fail(error, ERROR_USAGE, "%s is a %s program, for %s and not for %s", shown, kind,
                natural->name,
                selection->targets->len == 1 ? ((const Target *)selection->targets->pdata[0])->name
                                             : "any of the chosen targets");
}

static bool add_cells(Matrix *matrix, const Selection *selection, const Case *test,
                      const char *name, bool is_named, GError **error)
{
    if (test->program)
        return add_program_cells(matrix, selection, test, name, is_named, error);
    for (guint i = 0; i < selection->targets->len; i++) {
        const Target *target = selection->targets->pdata[i];

        if (case_runs_on(test, target) && (!test->build || test->build->target == target))
            g_array_append_vals(matrix->cells, &(Cell){test, target, name}, 1);
    }
    return true;
}

static int compare_cells(const void *left, const void *right, void *ranks)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(ranks, ((const Cell *)left)->name)) -
           GPOINTER_TO_INT(g_hash_table_lookup(ranks, ((const Cell *)right)->name));
}

/* Drops a case that two arguments both led to, and lists the targets in their usual order. */
static void tidy_cells(Matrix *matrix)
{
    g_autoptr(GHashTable) ranks = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) used = g_hash_table_new(g_str_hash, g_str_equal);
    const GPtrArray *all = registry_all();
    guint kept = 0;

    for (guint i = 0; i < matrix->cells->len; i++) {
        const Cell cell = g_array_index(matrix->cells, Cell, i);
        char *name = g_string_chunk_insert_const(matrix->names, cell.name);

        if (!g_hash_table_contains(ranks, name))
            g_hash_table_insert(ranks, name, GUINT_TO_POINTER(i));
        g_hash_table_add(used, cell.target->name);
        if (g_hash_table_add(seen, g_strconcat(cell.target->name, "/", cell.name, NULL)))
            g_array_index(matrix->cells, Cell, kept++) = cell;
    }
    g_array_set_size(matrix->cells, kept);
    g_array_sort_with_data(matrix->cells, compare_cells, ranks);
    for (guint i = 0; i < all->len; i++)
        if (g_hash_table_contains(used, ((const Target *)all->pdata[i])->name))
            g_ptr_array_add(matrix->targets, all->pdata[i]);
}

Matrix *matrix_select(const Selection *selection, GError **error)
{
    g_autoptr(Matrix) matrix = g_new(Matrix, 1);
    g_auto(Collection) found = {0};
    const bool is_collected = collect(selection, &found, error);

    *matrix = (Matrix){g_array_new(FALSE, FALSE, sizeof(Cell)), g_ptr_array_new(),
                       g_ptr_array_ref(found.patterns),         g_ptr_array_ref(found.cases),
                       g_ptr_array_ref(found.builds),           g_string_chunk_new(4096)};
    if (!is_collected)
        return NULL;
    g_autoptr(GPtrArray) identities = g_ptr_array_new();
    g_autoptr(GPtrArray) names = choose_names(matrix, identities);
    g_autofree bool *is_selected = g_new0(bool, names->len + 1);

    if (!apply_patterns(&found, identities, names, is_selected, error))
        return NULL;
    for (guint i = 0; i < names->len; i++)
        if (is_selected[i] &&
            !add_cells(matrix, selection, found.cases->pdata[i], names->pdata[i],
                       g_hash_table_contains(found.named, found.cases->pdata[i]), error))
            return NULL;
    tidy_cells(matrix);
    if (matrix->cells->len == 0) {
        fail(error, ERROR_USAGE, "none of the selected cases runs on the chosen targets");
        return NULL;
    }
    return g_steal_pointer(&matrix);
}

void matrix_free(Matrix *matrix)
{
    g_array_unref(matrix->cells);
    g_ptr_array_unref(matrix->targets);
    g_ptr_array_unref(matrix->patterns);
    g_ptr_array_unref(matrix->cases);
    g_ptr_array_unref(matrix->builds);
    g_string_chunk_free(matrix->names);
    g_free(matrix);
}
