/* Unpacks a bundle and checks its files, as replay/bundle.h declares it. */
#include "replay/bundle.h"

#include "base/files.h"
#include "image/archive.h"
#include "replay/tarball.h"

#include <string.h>
#include <sys/stat.h>

enum {
    MAX_MANIFEST_SIZE = 64 << 20,
    MAX_MANIFEST_CONTAINERS = 5 * BUNDLE_MAX_FILES / 2,
    MAX_MANIFEST_VALUES = 8 * BUNDLE_MAX_FILES,
    MAX_JOBS_SIZE = 128 << 20
};

/* The path of a member that the manifest lists, once its checksum is seen to hold. */
static char *checked_member(const Bundle *bundle, const char *name, GError **error)
{
    const Json *entry = json_get(json_get(bundle->manifest, "members"), name);
    g_autofree char *path = g_canonicalize_filename(name, bundle->directory);
    g_autofree char *digest =
        entry && files_below(path, bundle->directory) ? archive_sha256(path, NULL) : NULL;

    if (digest && json_has_text(entry, "sha256", digest))
        return g_steal_pointer(&path);
    fail(error, ERROR_USAGE, "it is damaged: '%s' %s", name,
         digest ? "does not match its checksum" : "is missing");
    return NULL;
}

static bool parse_store_name(const char *digits, WireHash *hash)
{
    if (strlen(digits) != 2 * sizeof hash->bytes || digits[strspn(digits, "0123456789abcdef")])
        return false;
    for (size_t i = 0; i < sizeof hash->bytes; i++)
        hash->bytes[i] = (uint8_t)(g_ascii_xdigit_value(digits[2 * i]) << 4 |
                                   g_ascii_xdigit_value(digits[2 * i + 1]));
    return true;
}

static bool read_store(Bundle *bundle, GError **error)
{
    const Json *store = json_get(bundle->manifest, "store");
    Specimen *specimen = bundle->specimen;
    uint64_t size = 0;

    specimen->stored = g_ptr_array_new_with_free_func((GDestroyNotify)content_unref);
    for (size_t i = 0; i < json_length(store); i++) {
        const char *member = json_get_text_or_empty(json_at(store, i), "member");
        g_autofree char *path = checked_member(bundle, member, error);
        Content *content = path ? content_from_file(path, NULL, error) : NULL;

        if (!content)
            return false;
        g_ptr_array_add(specimen->stored, content);
        content->mode = json_get_bool(json_at(store, i), "executable") ? 0755 : 0644;
        if ((size += content->size) > BUNDLE_MAX_BYTES || i == BUNDLE_MAX_FILES ||
            !parse_store_name(json_get_text_or_empty(json_at(store, i), "name"), &content->hash))
            return fail(error, ERROR_USAGE, "its manifest has no valid 'store'");
        if (g_str_has_prefix(member, "files/") && elf_has_magic(path)) /* for the diagnosis */
            payload_add_file(specimen->job->payload, member + strlen("files"), content);
    }
    return true;
}

static bool is_at_most(const char *path, off_t size)
{
    struct stat status;

    return stat(path, &status) == 0 && status.st_size <= size;
}

static bool read_files(Bundle *bundle, GError **error)
{
    Image *image = bundle->image;
    g_autofree char *jobs = NULL;

    image->target = bundle->cell.target;
    image->vmlinux = g_build_filename(bundle->directory, "vmlinux", NULL);
    bundle->specimen->job->source_root = bundle->source_root =
        g_build_filename(bundle->directory, BUNDLE_SOURCES, NULL);
    if (!(image->kernel = checked_member(bundle, "kernel", error)) ||
        !(image->initramfs = checked_member(bundle, "initramfs", error)) ||
        !(jobs = checked_member(bundle, WIRE_SEALED_JOBS, error)))
        return false;
    if (!is_at_most(jobs, MAX_JOBS_SIZE))
        return fail(error, ERROR_USAGE, "its jobs are over %d MB", MAX_JOBS_SIZE >> 20);
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(jobs, FALSE, error);

    bundle->specimen->jobs = mapped ? g_mapped_file_get_bytes(mapped) : NULL;
    return mapped && read_store(bundle, error);
}

/* Parsed, a few bytes such as "{}," take several hundred. A file needs two small objects. */
static bool is_within_reason(const char *path)
{
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, FALSE, NULL);
    const size_t length = mapped ? g_mapped_file_get_length(mapped) : 0;
    const char *text = mapped ? g_mapped_file_get_contents(mapped) : NULL;
    size_t containers = 0, values = 0;

    for (size_t i = 0; i < length; i++) {
        containers += text[i] == '{' || text[i] == '[';
        values += text[i] == ',';
    }
    return containers <= MAX_MANIFEST_CONTAINERS && values <= MAX_MANIFEST_VALUES;
}

static bool read_manifest(Bundle *bundle, GError **error)
{
    g_autofree char *path = g_build_filename(bundle->directory, BUNDLE_MANIFEST, NULL);

    if (!is_at_most(path, MAX_MANIFEST_SIZE))
        return fail(error, ERROR_USAGE, "it has no " BUNDLE_MANIFEST " of at most %d MB",
                    MAX_MANIFEST_SIZE >> 20);
    if (!is_within_reason(path))
        return fail(error, ERROR_USAGE, "its " BUNDLE_MANIFEST " has more in it than %d files need",
                    BUNDLE_MAX_FILES);
    bundle->manifest = json_load(path, NULL);
    return json_object_is_type(bundle->manifest, json_type_object) ||
           fail(error, ERROR_USAGE, "it is damaged: its " BUNDLE_MANIFEST " is not a JSON object");
}

Bundle *bundle_open(const char *path, const char *directory, GError **error)
{
    g_autoptr(Bundle) bundle = g_new0(Bundle, 1);

    bundle->image = g_new0(Image, 1);
    bundle->directory = g_strdup(directory);
    if (tarball_unpack(path, bundle->directory, BUNDLE_MAX_BYTES, BUNDLE_MAX_FILES, error) &&
        read_manifest(bundle, error) && bundle_read_settings(bundle, error) &&
        read_files(bundle, error))
        return g_steal_pointer(&bundle);
    g_prefix_error(error, "cannot replay %s: ", path);
    return NULL;
}

void bundle_free(Bundle *bundle)
{
    g_clear_pointer(&bundle->specimen, specimen_free);
    g_clear_pointer(&bundle->image, image_free);
    case_free(bundle->test);
    json_object_put(bundle->manifest);
    g_free(bundle->source_root);
    g_free(bundle->directory);
    g_free(bundle);
}
