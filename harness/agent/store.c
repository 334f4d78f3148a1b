#include "agent/store.h"

#include "agent/channel.h"
#include "agent/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

enum {
    HASHES_PER_REQUEST = 4096,
    KEEP_PERCENT = 35
};

static const char *hashed_path(const char *directory, const WireHash *hash)
{
    char digits[2 * sizeof hash->bytes + 1] = {0};

    for (size_t i = 0; i < sizeof hash->bytes; i++) {
        digits[2 * i] = "0123456789abcdef"[hash->bytes[i] >> 4];
        digits[2 * i + 1] = "0123456789abcdef"[hash->bytes[i] & 15];
    }
    return path_of("%s/%s", directory, digits);
}

const char *store_blob_path(const WireHash *hash)
{
    return hashed_path("store", hash);
}

const char *store_blob_path_read_only(const WireHash *hash)
{
    return hashed_path("store-ro", hash);
}

const char *store_tree_path(const WireHash *hash)
{
    return hashed_path("trees", hash);
}

static void receive_blob(void)
{
    int file = -1;

    for (bool is_last = false; !is_last;) {
        WireMessage message;

        channel_wait(&message);
        WireReader *fields = &message.payload;
        const WireHash hash = wire_get_hash(fields);
        const mode_t mode = wire_get_u32(fields);
        const off_t size = (off_t)wire_get_u64(fields);

        is_last = wire_get_u32(fields);
        errno = EPROTO;
        REQUIRE(message.type == WIRE_BLOB && !fields->failed, "receive a file");
        if (file < 0) {
            file = open(store_blob_path(&hash), O_WRONLY | O_CREAT | O_CLOEXEC, mode);
            REQUIRE(file >= 0 && ftruncate(file, size) == 0 &&
                        fchown(file, WIRE_JOB_UID, WIRE_JOB_UID) == 0,
                    "store a file");
        }
        while (fields->left > 0) {
            const off_t offset = (off_t)wire_get_u64(fields);
            const WireBytes run = wire_get_bytes(fields);

            errno = ENOSPC;
            REQUIRE(pwrite(file, run.data, run.length, offset) == (ssize_t)run.length,
                    "fit the job's files into the guest's memory");
        }
        channel_consume(&message);
        channel_keep_alive();
    }
    close(file);
}

static bool is_listed(const char *path, const char *directory, const WireFile *files,
                      uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(path, hashed_path(directory, &files[i].hash) + strlen(directory) + 1) == 0)
            return true;
    return false;
}

/* Removes the directory's entries, but for those listed and the files that a tree links to. */
static void sweep(const char *directory, const WireFile *kept, uint32_t kept_count)
{
    DIR *entries = opendir(directory);

    REQUIRE(entries, "open %s", directory);
    for (const struct dirent *entry; (entry = readdir(entries));) {
        struct stat status;

        if (entry->d_name[0] == '.' || is_listed(entry->d_name, directory, kept, kept_count))
            continue;
        REQUIRE(fstatat(dirfd(entries), entry->d_name, &status, 0) == 0, "look into the store");
        if (S_ISDIR(status.st_mode) || status.st_nlink == 1)
            remove_tree(path_of("%s/%s", directory, entry->d_name));
        channel_keep_alive();
    }
    closedir(entries);
}

static void make_space(const WireJob *job)
{
    struct statfs space;

    REQUIRE(statfs("store", &space) == 0, "measure the store");
    if (space.f_blocks - space.f_bfree > space.f_blocks * KEEP_PERCENT / 100) {
        sweep("trees", job->trees, job->tree_count);
        sweep("store", job->files, job->file_count);
    }
}

typedef struct {
    WireHash hashes[HASHES_PER_REQUEST];
    size_t count;
} Wanted;

static Wanted wanted;

static void fetch_wanted(void)
{
    if (wanted.count == 0)
        return;
    WireWriter *request = channel_begin(WIRE_NEED);

    for (size_t i = 0; i < wanted.count; i++)
        wire_put_hash(request, &wanted.hashes[i]);
    channel_end();
    channel_flush();
    for (; wanted.count > 0; wanted.count--)
        receive_blob();
}

static void want(const WireHash *hash)
{
    if (wanted.count == HASHES_PER_REQUEST)
        fetch_wanted();
    if (access(store_blob_path(hash), F_OK) != 0)
        wanted.hashes[wanted.count++] = *hash;
}

void store_fetch_files(const WireJob *job)
{
    for (uint32_t i = 0; i < job->file_count; i++)
        want(&job->files[i].hash);
    if (wanted.count > 0)
        make_space(job);
    fetch_wanted();
}

typedef struct {
    WireEntryKind kind;
    const char *path, *target;
    WireHash hash;
} Entry;

static bool next_entry(WireReader *list, Entry *entry)
{
    if (list->left == 0)
        return false;
    entry->kind = (WireEntryKind)wire_get_u32(list);
    entry->path = wire_get_string(list);
    if (entry->kind == WIRE_ENTRY_FILE)
        entry->hash = wire_get_hash(list);
    else
        entry->target = entry->kind == WIRE_ENTRY_LINK ? wire_get_string(list) : "";
    errno = EPROTO;
    REQUIRE(!list->failed, "read a tree's list");
    channel_keep_alive();
    return true;
}

static bool create_entry(int root, const Entry *entry)
{
    if (entry->kind == WIRE_ENTRY_FILE)
        return linkat(AT_FDCWD, store_blob_path(&entry->hash), root, entry->path, 0) == 0;
    return (entry->kind == WIRE_ENTRY_LINK ? symlinkat(entry->target, root, entry->path)
                                           : mkdirat(root, entry->path, 0755)) == 0 &&
           fchownat(root, entry->path, WIRE_JOB_UID, WIRE_JOB_UID, AT_SYMLINK_NOFOLLOW) == 0;
}

static void fetch_tree(const WireHash *hash)
{
    struct stat status;
    Entry entry;

    want(hash);
    fetch_wanted();
    const int file = open(store_blob_path(hash), O_RDONLY | O_CLOEXEC);

    REQUIRE(file >= 0 && fstat(file, &status) == 0, "open a tree's list");
    const size_t size = (size_t)status.st_size;
    void *entries = mmap(NULL, size + 1, PROT_READ, MAP_PRIVATE, file, 0);

    REQUIRE(entries != MAP_FAILED && mkdir(store_tree_path(hash), 0755) == 0, "make a tree");
    const int root = open(store_tree_path(hash), O_PATH | O_CLOEXEC);

    for (WireReader list = {.next = entries, .left = size}; next_entry(&list, &entry);)
        if (entry.kind == WIRE_ENTRY_FILE)
            want(&entry.hash);
    fetch_wanted();
    for (WireReader list = {.next = entries, .left = size}; next_entry(&list, &entry);)
        REQUIRE(create_entry(root, &entry), "create %s", entry.path);
    munmap(entries, size + 1);
    close(root);
    close(file);
}

void store_fetch_trees(const WireJob *job)
{
    bool has_space = false;

    for (uint32_t i = 0; i < job->tree_count; i++) {
        if (access(store_tree_path(&job->trees[i].hash), F_OK) == 0)
            continue;
        if (!has_space)
            make_space(job);
        has_space = true;
        fetch_tree(&job->trees[i].hash);
    }
}
