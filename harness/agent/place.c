#include "agent/place.h"

#include "agent/room.h"
#include "agent/store.h"
#include "agent/system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

typedef struct {
    char *path;
    WireHash hash;
    bool is_mount;
} Placed;

static Placed *placed;
static size_t placed_count;

static void withdraw(size_t index)
{
    const Placed *file = &placed[index];

    /* The host may have removed a path in a share, and the mount with it. */
    if (file->is_mount)
        umount2(file->path, MNT_DETACH);
    else
        unlink(path_of(ROOM_ROOT "%s", file->path));
    free(file->path);
    placed[index] = placed[--placed_count];
}

static bool is_same(const Placed *have, const WireFile *want)
{
    return memcmp(&have->hash, &want->hash, sizeof want->hash) == 0 &&
           strcmp(have->path, want->path) == 0;
}

static bool is_wanted(const WireJob *job, const Placed *file)
{
    for (uint32_t i = 0; i < job->file_count; i++)
        if (is_same(file, &job->files[i]))
            return true;
    return false;
}

static bool is_placed(const WireFile *file)
{
    for (size_t i = 0; i < placed_count; i++)
        if (is_same(&placed[i], file))
            return true;
    return false;
}

/* Returns false if the path is taken, by a file of the image. */
static bool link_into_root(const WireFile *file)
{
    const char *path = path_of(ROOM_ROOT "%s", file->path);

    if (link(store_blob_path(&file->hash), path) == 0)
        return true;
    if (errno == EEXIST)
        return false;
    make_parents(path);
    REQUIRE(link(store_blob_path(&file->hash), path) == 0, "place %s", file->path);
    return true;
}

static void place(const WireJob *job, const WireFile *file)
{
    const bool is_mount = room_area(job, file->path) != ROOM_AREA_ROOT || !link_into_root(file);

    if (is_mount) {
        room_make_mount_point(job, file->path, false);
        mount_bind(store_blob_path_read_only(&file->hash), file->path, false);
    }
    placed = resize_array(placed, placed_count + 1, sizeof *placed);
    placed[placed_count] = (Placed){strdup(file->path), file->hash, is_mount};
    REQUIRE(placed[placed_count++].path, "allocate memory");
}

void place_files(const WireJob *job)
{
    for (size_t i = placed_count; i-- > 0;)
        if (!is_wanted(job, &placed[i]))
            withdraw(i);
    for (uint32_t i = 0; i < job->file_count; i++)
        if (!is_placed(&job->files[i]))
            place(job, &job->files[i]);
}

void place_release(void)
{
    for (size_t i = placed_count; i-- > 0;)
        if (placed[i].is_mount)
            withdraw(i);
}

void place_clear(void)
{
    while (placed_count > 0)
        withdraw(0);
}
