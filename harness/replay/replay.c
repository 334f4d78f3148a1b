#include "replay/replay.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "replay/record.h"

/* The tries before the one that matters only bring the guest into its state. */
static Json *follow_to_last(const Specimen *specimen, const char *scratch, const char *rerun,
                            unsigned *reached, GError **error)
{
    g_autoptr(Guest) guest = specimen_boot(specimen, error);

    for (*reached = 0; guest; ++*reached) {
        progress_show("replaying try %u of %u", *reached + 1, specimen->last_try + 1);
        g_autoptr(Json) result = specimen_follow(specimen, guest, scratch, rerun);

        if (!result)
            interrupt_check(error);
        if (!result || *reached == specimen->last_try || specimen_ended_guest(result))
            return g_steal_pointer(&result);
    }
    return NULL;
}

/* For gdb, which needs them after the bundle has been cleared away. */
static void copy_sources(const Bundle *bundle, const char *case_directory)
{
    Json *members = json_get(bundle->manifest, "members");

    json_object_object_foreach(members, name, unused)
    {
        g_autofree char *from = g_canonicalize_filename(name, bundle->directory);
        const char *relative = files_below(from, bundle->source_root);
        g_autofree char *to =
            g_build_filename(case_directory, "sysroot", BUNDLE_SOURCES, relative, NULL);
        g_autofree char *parent = g_path_get_dirname(to);

        (void)unused;
        if (relative && g_file_test(from, G_FILE_TEST_IS_REGULAR) &&
            files_make_directory(parent, 0777, NULL))
            files_copy(from, to, NULL);
    }
}

bool replay(const Bundle *bundle, const char *rerun, ResultsStore *store, GError **error)
{
    const Specimen *specimen = bundle->specimen;
    const bool is_exact = json_get_bool(bundle->manifest, "exact");
    g_autofree char *scratch = keep_scratch(store, 0);
    unsigned reached;
    g_autoptr(Json) result = follow_to_last(specimen, scratch, rerun, &reached, error);

    progress_clear();
    if (!result) {
        files_remove_tree(scratch);
        return false;
    }
    g_autofree char *files =
        g_build_filename(scratch, json_get_text_or_empty(result, "directory"), NULL);
    g_autofree char *qemu = record_qemu_version(bundle->cell.target->qemu.program);
    g_autoptr(Json) record = record_make(result, scratch);
    Json *facts = json_set(result, "replay", json_object_new_object());
    Json *differences =
        json_set(facts, "differences",
                 record_compare(json_get(bundle->manifest, "outcome"), record, is_exact));

    if (reached != specimen->last_try)
        json_append(differences, json_text("an earlier try went wrong"));
    json_set_bool(facts, "exact", is_exact);
    json_set_bool(facts, "matched", json_length(differences) == 0);
    json_set_text(facts, "qemu", qemu);
    json_set_text(facts, "recorded_qemu", json_get_text_or_empty(bundle->manifest, "qemu"));
    if (json_length(differences) > 0) /* a hang that did not come back is no pass */
        json_set_bool(result, "as_expected", false);
    json_set_text(result, "rerun", rerun);
    if (json_get(json_get(result, "diagnosis"), "core_program"))
        copy_sources(bundle, files);
    const bool is_kept = keep_result(store, result, scratch, error);

    files_remove_tree(scratch);
    return is_kept;
}
