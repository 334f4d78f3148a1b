/* The writing half of replay/bundle.h. */
#include "replay/bundle.h"

#include "base/files.h"
#include "base/progress.h"
#include "image/archive.h"
#include "replay/record.h"
#include "replay/tarball.h"
#include "report/evidence.h"
#include "results/document.h"
#include "suite/project.h"

#include <string.h>

bool bundle_check_path(const char *path, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(path ? path : ".");

    if (path && g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail(error, ERROR_USAGE, "--bundle: %s is a directory", path);
    return access(directory, W_OK) == 0 ||
           fail_errno(error, ERROR_USAGE, "write a bundle in %s", directory);
}

char *bundle_choose_path(const Cell *cell)
{
    g_autofree char *stem = g_strdup_printf("%.100s-%s", cell->name, cell->target->name);

    g_strcanon(stem, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-", '_');
    for (unsigned copy = 1;; copy++) {
        g_autofree char *path = copy == 1 ? g_strconcat(stem, ".tar.gz", NULL)
                                          : g_strdup_printf("%s-%u.tar.gz", stem, copy);

        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
}

typedef struct {
    GArray *members;
    GStringChunk *names;
    Json *listed; /* each member's name to its entry in the manifest */
    uint64_t size;
} Packing;

/* Returns the member's entry, which is there already if it has been added before. */
static Json *add_member(Packing *packing, const char *given_name, const Content *content,
                        GError **error)
{
    g_autofree char *name = g_utf8_make_valid(given_name, -1);

    if (json_get(packing->listed, name))
        return json_get(packing->listed, name);
    g_autofree char *real = content->bytes ? NULL : files_resolve(content->path);
    g_autofree char *digest = content->bytes
                                  ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, content->bytes)
                                  : archive_sha256(real, error);

    if (!digest)
        return NULL;
    Json *entry = json_set(packing->listed, name, json_object_new_object());

    json_set_integer(entry, "size", (int64_t)content->size);
    json_set_text(entry, "sha256", digest);
    packing->size += content->size;
    g_array_append_vals(packing->members,
                        &(TarballMember){g_string_chunk_insert(packing->names, name),
                                         real ? g_string_chunk_insert(packing->names, real) : NULL,
                                         content->bytes, content->mode},
                        1);
    return entry;
}

static bool add_file(Packing *packing, const char *name, const char *path, GError **error)
{
    g_autoptr(Content) content = content_from_file(path, "", error);

    return content && add_member(packing, name, content, error);
}

/* Where the job sees each content. A tree's list of entries has no such place. */
static GHashTable *find_guest_paths(const Payload *payload)
{
    GHashTable *paths = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    GHashTableIter entries;
    void *relative, *content;

    for (guint i = payload->files->len; i-- > 0;) {
        const PayloadFile *file = &g_array_index(payload->files, PayloadFile, i);

        g_hash_table_insert(paths, payload_find_hash(payload, &file->content->hash),
                            g_strdup(file->guest_path));
    }
    for (guint i = 0; i < payload->trees->len; i++) {
        const Tree *tree = payload->trees->pdata[i];

        g_hash_table_iter_init(&entries, tree->files);
        while (g_hash_table_iter_next(&entries, &relative, &content))
            g_hash_table_insert(paths, content, g_build_filename(tree->guest_path, relative, NULL));
    }
    return paths;
}

static bool add_stored(Packing *packing, const Specimen *specimen, Json *store, GError **error)
{
    const Payload *payload = specimen->job->payload;
    g_autoptr(GHashTable) paths = find_guest_paths(payload);

    for (guint i = 0; i < specimen->stored->len; i++) {
        const Content *content = specimen->stored->pdata[i];
        const char *path = g_hash_table_lookup(paths, payload_find_hash(payload, &content->hash));
        g_autofree char *digits = specimen_store_name(&content->hash);
        g_autofree char *name =
            path ? g_build_filename("files", path, NULL) : g_strconcat("lists/", digits, NULL);
        g_autoptr(Content) now =
            content->path ? content_from_file(content->path, content->salt, error) : NULL;
        Json *entry = json_append(store, json_object_new_object());

        if (content->path && (!now || memcmp(&now->hash, &content->hash, sizeof now->hash) != 0))
            return now && fail(error, ERROR_HARNESS, "%s changed while archrig was using it",
                               content->path);
        json_set_text(entry, "name", digits);
        json_set_text(entry, "member", name);
        json_set_bool(entry, "executable", content->mode & 0111);
        if (!add_member(packing, name, content, error))
            return false;
    }
    return true;
}

/* Only files of the case's own project: a frame may name any file of this machine. */
static bool add_source(Packing *packing, const Case *test, const char *path, GError **error)
{
    g_autofree char *name = g_build_filename(BUNDLE_SOURCES, path, NULL);
    const bool is_projects = path && (files_below(path, test->project) ||
                                      (test->build && files_below(path, test->build->directory)));

    return !is_projects || !g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
           add_file(packing, name, path, error);
}

static bool add_sources(Packing *packing, const Case *test, const Json *result, GError **error)
{
    g_autoptr(Json) diagnosis = document_diagnosis(result);
    const Json *threads = json_get(diagnosis, "threads");

    for (GStrv path = test->sources; path && *path; path++)
        if (!add_source(packing, test, *path, error))
            return false;
    for (size_t i = 0; i < json_length(threads); i++) {
        const Json *frames = json_get(json_at(threads, i), "frames");

        for (size_t j = 0; j < json_length(frames); j++) {
            const char *named = json_get_text(json_at(frames, j), "path");
            g_autofree char *path =
                named && named[0] == '/' ? g_canonicalize_filename(named, NULL) : NULL;

            if (!add_source(packing, test, path, error))
                return false;
        }
    }
    return true;
}

static Json *texts_to_json(const char *const *texts)
{
    Json *list = json_object_new_array();

    for (; texts && *texts; texts++)
        json_append(list, json_text(*texts));
    return list;
}

static Json *patterns_to_json(const GPtrArray *patterns)
{
    Json *list = patterns ? json_object_new_array() : NULL;

    for (guint i = 0; patterns && i < patterns->len; i++)
        json_append(list, json_text(g_regex_get_pattern(patterns->pdata[i])));
    return list;
}

static void describe_judging(const Specimen *specimen, Json *judging)
{
    const Rules *rules = &specimen->cell->test->rules;

    json_set_text(judging, "protocol", protocol_names[specimen->protocol]);
    json_set_text(judging, "build_system",
                  rules->is_ctest   ? "cmake"
                  : rules->is_meson ? "meson"
                                    : NULL);
    json_set_integer(judging, "skip_status", rules->skip_status);
    json_set_bool(judging, "inverted", rules->is_inverted);
    json_set(judging, "pass_patterns", patterns_to_json(rules->pass_patterns));
    json_set(judging, "fail_patterns", patterns_to_json(rules->fail_patterns));
    json_set(judging, "skip_patterns", patterns_to_json(rules->skip_patterns));
}

static Json *describe(const Specimen *specimen, bool is_exact)
{
    const Job *job = specimen->job;
    const Machine *machine = &job->machine;
    g_autofree char *qemu = record_qemu_version(machine->target->qemu.program);
    g_autofree char *kernel_arguments = machine_kernel_arguments(machine);
    Json *manifest = json_object_new_object();

    json_set_integer(manifest, "format", BUNDLE_FORMAT);
    json_set_text(manifest, "archrig", ARCHRIG_VERSION);
    json_set_text(manifest, "qemu", qemu);
    json_set_text(manifest, "case", specimen->cell->name);
    json_set_text(manifest, "target", machine->target->name);
    json_set_bool(manifest, "exact", is_exact);
    json_set_format(manifest, "seed", "%" G_GUINT64_FORMAT, machine->seed);
    json_set_integer(manifest, "try", specimen->last_try);
    json_set_number(manifest, "timeout", job->limit);
    Json *settings = json_set(manifest, "machine", json_object_new_object());
    Json *commands = json_set(manifest, "commands", json_object_new_array());

    json_set_text(settings, "cpu", machine_cpu(machine));
    json_set_integer(settings, "cpus", machine_cpus(machine));
    json_set_integer(settings, "memory", machine_memory(machine));
    json_set_text(settings, "clock", machine->counted_clock ? "counted" : "fast");
    json_set_text(settings, "kernel_arguments", kernel_arguments);
    for (guint i = 0; i < job->commands->len; i++) {
        const Command *command = job->commands->pdata[i];
        Json *entry = json_append(commands, json_object_new_object());

        json_set(entry, "arguments", texts_to_json((const char *const *)command->arguments));
        json_set(entry, "environment", texts_to_json((const char *const *)command->environment));
        json_set_text(entry, "directory", command->directory);
    }
    describe_judging(specimen, json_set(manifest, "judging", json_object_new_object()));
    return manifest;
}

static void list_members(const char *path, const Packing *packing)
{
    g_autoptr(GString) text = g_string_new(NULL);

    evidence_line(text, 0, "archrig: wrote %s, which holds:", path);
    for (guint i = 0; i < packing->members->len; i++)
        evidence_line(text, 2, "%s", g_array_index(packing->members, TarballMember, i).name);
    progress_write(stderr, text->str);
}

bool bundle_write(const char *path, const Specimen *specimen, const Json *result,
                  const char *results_directory, bool is_exact, GError **error)
{
    const Image *image = specimen->job->machine.image;
    g_autoptr(Json) manifest = describe(specimen, is_exact);
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(TarballMember));
    g_autoptr(GStringChunk) names = g_string_chunk_new(4096);
    g_autoptr(Content) jobs = content_from_bytes(specimen->jobs);

    json_set(manifest, "outcome", record_make(result, results_directory));
    Json *store = json_set(manifest, "store", json_object_new_array());
    Packing packing = {members, names, json_set(manifest, "members", json_object_new_object()), 0};

    if (!add_file(&packing, "kernel", image->kernel, error) ||
        !add_file(&packing, "initramfs", image->initramfs, error) ||
        !add_member(&packing, WIRE_SEALED_JOBS, jobs, error) ||
        (json_has_text(json_get(result, "diagnosis"), "kind", "kernel") &&
         !add_file(&packing, "vmlinux", image->vmlinux, error)) ||
        !add_stored(&packing, specimen, store, error) ||
        !add_sources(&packing, specimen->cell->test, result, error))
        return false;
    g_autoptr(GBytes) text = g_bytes_new(json_pretty(manifest), strlen(json_pretty(manifest)));

    if (packing.size + g_bytes_get_size(text) > BUNDLE_MAX_BYTES)
        return fail(error, ERROR_USAGE, "the bundle would hold more than %d MB",
                    (int)(BUNDLE_MAX_BYTES >> 20));
    g_array_prepend_vals(members, &(TarballMember){BUNDLE_MANIFEST, NULL, text, 0644}, 1);
    if (!tarball_write(path, (const TarballMember *)(void *)members->data, members->len, error))
        return false;
    list_members(path, &packing);
    return true;
}
