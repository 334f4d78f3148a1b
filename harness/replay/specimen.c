#include "replay/specimen.h"

#include "base/files.h"
#include "guest/backend_qemu.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

static int compare_hashes(const void *left, const void *right)
{
    return memcmp(&(*(Content *const *)left)->hash, &(*(Content *const *)right)->hash,
                  sizeof(WireHash));
}

static GPtrArray *list_contents(const Payload *payload)
{
    g_autoptr(GHashTable) all = content_index_new();
    GPtrArray *contents = g_ptr_array_new_with_free_func((GDestroyNotify)content_unref);
    GHashTableIter entries;
    void *hash, *content;

    for (guint i = 0; i < payload->files->len; i++) {
        Content *file = g_array_index(payload->files, PayloadFile, i).content;

        g_hash_table_insert(all, &file->hash, file);
    }
    for (guint i = 0; i < payload->trees->len; i++) {
        g_hash_table_iter_init(&entries, ((Tree *)payload->trees->pdata[i])->by_hash);
        while (g_hash_table_iter_next(&entries, &hash, &content))
            g_hash_table_insert(all, hash, content);
    }
    g_hash_table_iter_init(&entries, all);
    while (g_hash_table_iter_next(&entries, NULL, &content))
        g_ptr_array_add(contents, content_ref(content));
    g_ptr_array_sort(contents, compare_hashes);
    return contents;
}

static GBytes *describe_tries(Job *job, unsigned tries, GError **error)
{
    const uint64_t now_ns = (uint64_t)g_get_real_time() / G_USEC_PER_SEC * 1000000000;
    uint64_t state = job->machine.seed;
    const uint64_t entropy[2] = {wire_next_random(&state), job->machine.seed};
    WireHash hash;
    WireWriter writer = {0};

    memcpy(hash.bytes, entropy, sizeof hash.bytes);
    for (unsigned i = 0; i < tries; i++) {
        job->schedule_seed = i == 0 ? 0 : wire_next_random(&state) | 1;
        if (!job_describe(job, now_ns, &hash, &writer, error)) {
            wire_writer_clear(&writer);
            return NULL;
        }
    }
    return g_bytes_new_with_free_func(writer.data, writer.length, free, writer.data);
}

Specimen *specimen_new(const Cell *cell, Protocol protocol, const Job *job, uint64_t seed,
                       unsigned tries, GError **error)
{
    g_autoptr(Specimen) specimen = g_new(Specimen, 1);
    Job *sealed = job_new(&job->machine);

    *specimen = (Specimen){cell, protocol, sealed, list_contents(job->payload), NULL, 0};
    sealed->machine.is_sealed = true;
    sealed->machine.seed = seed;
    sealed->flags = job->flags;
    sealed->limit = job->limit;
    payload_add_all(sealed->payload, job->payload);
    g_ptr_array_unref(sealed->commands);
    sealed->commands = g_ptr_array_ref(job->commands);
    return (specimen->jobs = describe_tries(sealed, tries, error)) ? g_steal_pointer(&specimen)
                                                                   : NULL;
}

void specimen_free(Specimen *specimen)
{
    g_clear_pointer(&specimen->job, job_free);
    g_clear_pointer(&specimen->stored, g_ptr_array_unref);
    g_clear_pointer(&specimen->jobs, g_bytes_unref);
    g_free(specimen);
}

bool specimen_ended_guest(const Json *result)
{
    return json_has_text(result, "verdict", "error") ||
           json_has_text(json_get(result, "diagnosis"), "kind", "kernel");
}

char *specimen_store_name(const WireHash *hash)
{
    GString *name = g_string_new(NULL);

    for (size_t i = 0; i < sizeof hash->bytes; i++)
        g_string_append_printf(name, "%02x", hash->bytes[i]);
    return g_string_free(name, FALSE);
}

static bool pad(int archive)
{
    return files_write_all(archive, "\0\0\0", (size_t)(-lseek(archive, 0, SEEK_CUR) & 3));
}

static bool append_file(int archive, const char *path, uint64_t size)
{
    g_auto(Descriptor) file = open(path, O_RDONLY | O_CLOEXEC);

    for (ssize_t sent; size > 0; size -= (uint64_t)sent)
        if ((sent = sendfile(archive, file, NULL, size)) <= 0)
            return false;
    return true;
}

/* One entry in cpio's "newc" format. A bundle replays exactly only if these bytes never change. */
static bool append_entry(int archive, const char *name, const Content *content)
{
    g_autofree char *header =
        g_strdup_printf("070701%08x%08x%08x%08x%08x%08x%08x%032x%08zx%08x%s", 0U,
                        S_IFREG | content->mode, (unsigned)WIRE_JOB_UID, (unsigned)WIRE_JOB_UID, 1U,
                        0U, (unsigned)content->size, 0U, strlen(name) + 1, 0U, name);

    return files_write_all(archive, header, strlen(header) + 1) && pad(archive) &&
           (content->bytes
                ? files_write_all(archive, g_bytes_get_data(content->bytes, NULL), content->size)
                : !content->path || append_file(archive, content->path, content->size)) &&
           pad(archive);
}

/* The kernel unpacks one archive after another. */
static bool write_initramfs(const Specimen *specimen, int archive)
{
    const char *base = specimen->job->machine.image->initramfs;
    struct stat status;

    if (stat(base, &status) != 0 || !append_file(archive, base, (uint64_t)status.st_size) ||
        !pad(archive))
        return false;
    for (guint i = 0; i < specimen->stored->len; i++) {
        const Content *content = specimen->stored->pdata[i];
        g_autofree char *digits = specimen_store_name(&content->hash);
        g_autofree char *name = g_strconcat("store/", digits, NULL);

        if (!append_entry(archive, name, content))
            return false;
    }
    return append_entry(archive, WIRE_SEALED_JOBS,
                        &(Content){.size = g_bytes_get_size(specimen->jobs),
                                   .mode = 0400,
                                   .bytes = specimen->jobs}) &&
           append_entry(archive, "TRAILER!!!", &(Content){0});
}

Guest *specimen_boot(const Specimen *specimen, GError **error)
{
    g_auto(Descriptor) archive = memfd_create("initramfs", MFD_CLOEXEC);
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), archive);
    Machine machine = specimen->job->machine;
    Image image = *machine.image;

    if (archive < 0 || !write_initramfs(specimen, archive)) {
        fail_errno(error, ERROR_HARNESS, "put the case's files into an initramfs");
        return NULL;
    }
    image.initramfs = path;
    machine.image = &image;
    return guest_lease(backend_qemu(), &machine, true, error);
}

Json *specimen_follow(const Specimen *specimen, Guest *guest, const char *directory,
                      const char *rerun)
{
    const Attempt attempt = {.cell = specimen->cell,
                             .protocol = specimen->protocol,
                             .results_directory = directory,
                             .rerun = rerun,
                             .host = guest->backend->host,
                             .number = 1};

    return attempt_run(&attempt, specimen->job, guest);
}
