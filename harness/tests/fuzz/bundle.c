/* A stranger's bundle: its archive unpacks to regular files within the limits and nowhere else, and
 * its manifest is refused or gives a machine that the target can be. */
#include "tests/fuzz/fuzz.h"

#include "base/files.h"
#include "replay/bundle.h"
#include "replay/tarball.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    MOST_BYTES = 64 << 10,
    MOST_FILES = 8,
    TAR_BLOCK = 512,
    TAR_CHECKSUM = 148,
    TAR_CHECKSUM_SIZE = 8,
    TAR_MAGIC = 257
};

static const char manifest[] =
    "{\"format\":1,\"case\":\"a\",\"target\":\"ppc32\",\"seed\":\"7\",\"try\":2,\"timeout\":1.5,"
    "\"machine\":{\"cpu\":\"e500mc,+a,b=c\",\"cpus\":1,\"memory\":256,\"clock\":\"counted\","
    "\"kernel_arguments\":\"quiet a=b\"},\"commands\":[{\"arguments\":[\"setup\"]},"
    "{\"arguments\":[\"a\",\"-v\"]}],\"judging\":{\"protocol\":\"auto\",\"build_system\":\"cmake\","
    "\"skip_status\":77,\"inverted\":false,\"pass_patterns\":[\"^ok$\"],\"fail_patterns\":null},"
    "\"outcome\":{\"verdict\":\"hang\"},\"members\":{\"kernel\":{\"sha256\":\"%1$s\"},"
    "\"initramfs\":{\"sha256\":\"%1$s\"},\"jobs\":{\"sha256\":\"%1$s\"},"
    "\"files/a\":{\"sha256\":\"%1$s\"}},\"store\":[{\"member\":\"files/a\",\"executable\":true,"
    "\"name\":\"000102030405060708090a0b0c0d0e0f\"}]}";

static const char member_content[] = "\177ELF, and no more";

/* With no compression, so that a changed byte is a changed field. */
static void append_member(GByteArray *archive, const char *name, const void *content, size_t size)
{
    static const uint8_t padding[TAR_BLOCK];
    char header[TAR_BLOCK] = {0};

    g_strlcpy(header, name, 100);
    g_snprintf(header + 100, 8, "%07o", 0644);
    g_snprintf(header + 124, 12, "%011zo", size);
    header[156] = '0';
    g_strlcpy(header + TAR_MAGIC, "ustar  ", 8);
    g_byte_array_append(archive, (const uint8_t *)header, sizeof header);
    g_byte_array_append(archive, content, (guint)size);
    g_byte_array_append(archive, padding, (guint)(-size % TAR_BLOCK));
}

/* Or nearly every change to a header would be refused for its checksum alone. */
static void mend_checksums(GByteArray *archive)
{
    for (size_t at = 0; at + TAR_BLOCK <= archive->len; at += TAR_BLOCK) {
        uint8_t *header = archive->data + at;
        unsigned sum = 0;

        if (memcmp(header + TAR_MAGIC, "ustar", strlen("ustar")) != 0)
            continue;
        memset(header + TAR_CHECKSUM, ' ', TAR_CHECKSUM_SIZE);
        for (size_t i = 0; i < TAR_BLOCK; i++)
            sum += header[i];
        g_snprintf((char *)header + TAR_CHECKSUM, TAR_CHECKSUM_SIZE, "%06o", sum);
    }
}

/* Returns its path, which lasts until `file` is closed. */
static char *store_archive(GByteArray *archive, int *file)
{
    mend_checksums(archive);
    *file = memfd_create("archive", MFD_CLOEXEC);
    g_assert_true(files_write_all(*file, archive->data, archive->len));
    return g_strdup_printf("/proc/self/fd/%d", *file);
}

static void count_files(const char *path, unsigned *files, off_t *bytes)
{
    struct stat status;

    g_assert_cmpint(lstat(path, &status), ==, 0);
    g_assert_true(S_ISDIR(status.st_mode) || (S_ISREG(status.st_mode) && status.st_nlink == 1));
    g_autoptr(GPtrArray) names = S_ISDIR(status.st_mode) ? files_list(path, NULL) : NULL;

    *files += !names;
    *bytes += names ? 0 : status.st_size;
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *inner = g_build_filename(path, names->pdata[i], NULL);

        count_files(inner, files, bytes);
    }
}

static bool check_tarball(const uint8_t *data, size_t size)
{
    g_autoptr(GByteArray) archive = g_byte_array_append(g_byte_array_new(), data, (guint)size);
    g_auto(Descriptor) file = -1;
    g_autofree char *path = store_archive(archive, &file);
    g_autofree char *outer = g_dir_make_tmp(NULL, NULL);
    g_autofree char *inner = g_build_filename(outer, "inner", NULL);
    g_autoptr(GError) error = NULL;
    unsigned files = 0;
    off_t bytes = 0;

    g_assert_true(files_make_directory(inner, 0700, NULL));
    const bool is_unpacked = tarball_unpack(path, inner, MOST_BYTES, MOST_FILES, &error);

    g_assert_true(is_unpacked == !error);
    count_files(inner, &files, &bytes);
    g_assert_cmpuint(files, <=, MOST_FILES);
    g_assert_cmpint(bytes, <=, MOST_BYTES);
    g_assert_true(files_remove_tree(inner));
    g_assert_cmpint(rmdir(outer), ==, 0);
    return is_unpacked;
}

static void seed_tarball(GPtrArray *seeds)
{
    GByteArray *archive = g_byte_array_new();

    append_member(archive, BUNDLE_MANIFEST, "{}", 2);
    append_member(archive, "files/lib/../a", member_content, sizeof member_content);
    append_member(archive, "./empty", "", 0);
    g_ptr_array_add(seeds, g_byte_array_free_to_bytes(archive));
}

static bool check_manifest(const uint8_t *data, size_t size)
{
    static const char *const members[] = {"kernel", "initramfs", WIRE_SEALED_JOBS, "files/a"};
    g_autoptr(GByteArray) archive = g_byte_array_new();
    g_auto(Descriptor) file = -1;
    g_autoptr(GError) error = NULL;

    append_member(archive, BUNDLE_MANIFEST, data, size);
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        append_member(archive, members[i], member_content, sizeof member_content);
    g_autofree char *path = store_archive(archive, &file);
    g_autofree char *made = g_dir_make_tmp(NULL, NULL);
    g_autofree char *directory = files_resolve(made);
    g_autoptr(Bundle) bundle = bundle_open(path, directory, &error);

    g_assert_true(files_remove_tree(directory));

    if (!bundle) {
        g_assert_error(error, ARCHRIG_ERROR, ERROR_USAGE);
        return false;
    }
    const Job *job = bundle->specimen->job;

    g_assert_true(job->machine.is_sealed && job->machine.share_count == 0);
    g_assert_true(machine_check(&job->machine, NULL) && job->limit > 0 && job->commands->len > 0);
    for (guint i = 0; i < bundle->specimen->stored->len; i++)
        g_assert_nonnull(files_below(((const Content *)bundle->specimen->stored->pdata[i])->path,
                                     bundle->directory));
    return true;
}

static void seed_manifest(GPtrArray *seeds)
{
    g_autofree char *digest = g_compute_checksum_for_data(
        G_CHECKSUM_SHA256, (const guchar *)member_content, sizeof member_content);
    g_autofree char *text = g_strdup_printf(manifest, digest);

    fuzz_add_text(seeds, text);
}

const Fuzzed fuzzed_tarball = {"tarball", check_tarball, seed_tarball};
const Fuzzed fuzzed_manifest = {"manifest", check_manifest, seed_manifest};
