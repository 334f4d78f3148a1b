#include "replay/record.h"

#include "base/process.h"
#include "image/archive.h"
#include "results/document.h"

#include <string.h>

/* By address, since names depend on the debug files that each machine has. */
static char *digest_stacks(const Json *threads)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; i < json_length(threads); i++) {
        const Json *frames = json_get(json_at(threads, i), "frames");

        if (json_has_text(json_at(threads, i), "state", "kernel")) /* sampled by the host's clock */
            continue;
        g_string_append_printf(text, "\n%d", (int)json_get_integer(json_at(threads, i), "tid"));
        for (size_t j = 0; j < json_length(frames); j++)
            if (!json_get_bool(json_at(frames, j), "inlined"))
                g_string_append_printf(text, " %s",
                                       json_get_text_or_empty(json_at(frames, j), "address"));
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
}

Json *record_make(const Json *result, const char *results_directory)
{
    static const char *const streams[] = {"stdout", "stderr"};
    g_autoptr(Json) diagnosis = document_diagnosis(result);
    g_autofree char *stacks = digest_stacks(json_get(diagnosis, "threads"));
    Json *record = json_object_new_object();

    json_set_text(record, "verdict", json_get_text(result, "verdict"));
    json_set_text(record, "kind", json_get_text(diagnosis, "kind"));
    json_set_text(record, "culprit", json_get_text(diagnosis, "culprit"));
    json_set_text(record, "signal", json_get_text(result, "signal"));
    json_set(record, "exit_status", json_object_get(json_get(result, "exit_status")));
    json_set_text(record, "summary",
                  diagnosis ? json_get_text(diagnosis, "summary")
                            : json_get_text(result, "reason"));
    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++) {
        g_autofree char *path = g_build_filename(
            results_directory, json_get_text_or_empty(result, "directory"), streams[i], NULL);
        g_autofree char *digest = archive_sha256(path, NULL);

        json_set_text(record, streams[i], digest);
    }
    json_set_text(record, "stacks", stacks);
    return record;
}

Json *record_compare(const Json *recorded, const Json *replayed, bool is_exact)
{
    static const char *const named[] = {"verdict", "kind", "culprit", "signal", "exit_status"};
    static const char *const digested[] = {"stdout", "stderr", "stacks"};
    Json *differences = json_object_new_array();

    for (size_t i = 0; i < G_N_ELEMENTS(named); i++) {
        Json *then = json_get(recorded, named[i]), *now = json_get(replayed, named[i]);
        g_autofree char *phrase = g_strdup_printf("the %s is %s, not %s", named[i],
                                                  now ? json_object_get_string(now) : "none",
                                                  then ? json_object_get_string(then) : "none");

        if (!json_object_equal(then, now))
            json_append(differences, json_text(phrase));
    }
    for (size_t i = 0; is_exact && i < G_N_ELEMENTS(digested); i++) {
        g_autofree char *phrase = g_strdup_printf("there is a difference in %s", digested[i]);

        if (!json_object_equal(json_get(recorded, digested[i]), json_get(replayed, digested[i])))
            json_append(differences, json_text(phrase));
    }
    return differences;
}

char *record_qemu_version(const char *program)
{
    g_autoptr(GString) output =
        process_output((const char *const[]){program, "--version", NULL}, NULL);
    const char *version = output ? strpbrk(output->str, G_CSET_DIGITS) : NULL;

    return version ? g_strndup(version, strcspn(version, " \n")) : g_strdup("unknown");
}
