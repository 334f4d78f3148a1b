#include "suite/single.h"

#include "suite/compile.h"
#include "target/registry.h"

#include <string.h>

static const Cell *select_cell(const SingleRequest *request, Single *single, GError **error)
{
    g_autoptr(GPtrArray) targets =
        registry_select((const char *const[]){request->target->name, NULL}, error);
    const Selection selection = {.arguments = request->arguments,
                                 .targets = targets,
                                 .are_targets_chosen = true,
                                 .jobs = g_get_num_processors()};

    if (!targets || !(single->matrix = matrix_select(&selection, error)))
        return NULL;
    const GArray *cells = single->matrix->cells;
    const Cell *cell = &g_array_index(cells, Cell, 0);

    for (guint i = 1; request->name && i < cells->len && strcmp(cell->name, request->name) != 0;
         i++)
        cell++;
    const Case *test = cell->test;

    if (request->name && strcmp(cell->name, request->name) != 0)
        fail(error, ERROR_USAGE, "there is no case %s any more", request->name);
    else if (cells->len > 1 && !request->name)
        fail(error, ERROR_USAGE, "that selects %u cases, such as %s and %s; choose one", cells->len,
             cell[0].name, cell[1].name);
    else if (test->build_log)
        fail(error, ERROR_BUILD, "%s", test->build_log);
    else if (test->refusal || test->skip_reason)
        fail(error, ERROR_USAGE, "%s is not run: %s", cell->name,
             test->skip_reason ? test->skip_reason : test->refusal);
    else
        return cell;
    return NULL;
}

Single *single_prepare(const SingleRequest *request, GError **error)
{
    g_autoptr(Single) single = g_new0(Single, 1);
    g_autoptr(Compiler) compiler = compiler_new(request->cflags);

    if (!(single->cell = select_cell(request, single, error)))
        return NULL;
    const Case *test = single->cell->test;
    g_autofree char *program = test->sources
                                   ? compiler_build(compiler, test, request->target, error)
                                   : g_strdup(test->program);

    if ((test->sources && !program) ||
        !(single->image = overrides_locate_image(request->overrides, request->target, error)))
        return NULL;
    single->preparer = preparer_new(single->image, request->overrides);
    single->job = preparer_make_job(single->preparer, test, program, error);
    return single->job && image_ensure(single->image, error) ? g_steal_pointer(&single) : NULL;
}

void single_free(Single *single)
{
    g_clear_pointer(&single->job, job_free);
    g_clear_pointer(&single->preparer, preparer_free);
    g_clear_pointer(&single->image, image_free);
    g_clear_pointer(&single->matrix, matrix_free);
    g_free(single);
}
