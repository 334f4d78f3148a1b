#include "agent/room.h"

#include "agent/identity.h"
#include "agent/store.h"
#include "agent/system.h"
#include "agent/traces.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const scratch_directories[] = {"/tmp", "/var/tmp", "/dev/shm", "/home/user",
                                                  "/case"};

static WireWriter furnished_for;

void room_build(void)
{
    /* Moving it over / rather than only changing root lets jobs make user namespaces. */
    mount_bind("/" ROOM_ROOT, "/mnt", true);
    REQUIRE(chdir("/") == 0 && mount("/mnt", "/", NULL, MS_MOVE, NULL) == 0 && chroot("/..") == 0,
            "enter the room");
    mount_new("proc", "/proc", 0, NULL);
    mount_new("sysfs", "/sys", MS_RDONLY, NULL);
    mount_new("devpts", "/dev/pts", 0, "newinstance,ptmxmode=0666,mode=0620");
    mount_new("mqueue", "/dev/mqueue", 0, NULL);
    mount_new("tmpfs", "scratch", 0, "size=40%");
    traces_init();
    traces_watch("/dev/mqueue");
    for (size_t i = 0; i < COUNT_OF(scratch_directories); i++) {
        const char *backing = path_of("scratch/%zu", i);

        REQUIRE(mkdir(backing, 01777) == 0, "make %s", backing);
        mount_bind(backing, scratch_directories[i], false);
        traces_watch(backing);
    }
}

RoomFit room_fit(const WireJob *job)
{
    static WireWriter wanted;

    if (furnished_for.length == 0)
        return ROOM_FIT_BARE;
    wanted.length = 0;
    wire_put_room(&wanted, job);
    return wanted.length == furnished_for.length &&
                   memcmp(wanted.data, furnished_for.data, wanted.length) == 0
               ? ROOM_FIT_SAME
               : ROOM_FIT_OTHER;
}

static bool is_within(const char *path, const char *directory)
{
    const size_t length = strlen(directory);

    return strncmp(path, directory, length) == 0 && (path[length] == '/' || !path[length]);
}

RoomArea room_area(const WireJob *job, const char *path)
{
    for (uint32_t i = 0; i < job->mount_count; i++)
        if (is_within(path, job->mounts[i].path))
            return ROOM_AREA_SHARE;
    for (uint32_t i = 0; i < job->tree_count; i++)
        if (is_within(path, job->trees[i].path))
            return ROOM_AREA_SCRATCH;
    for (size_t i = 0; i < COUNT_OF(scratch_directories); i++)
        if (is_within(path, scratch_directories[i]))
            return ROOM_AREA_SCRATCH;
    return ROOM_AREA_ROOT;
}

void room_make_mount_point(const WireJob *job, const char *path, bool is_directory)
{
    const RoomArea area = room_area(job, path);
    const char *writable = area == ROOM_AREA_ROOT ? path_of(ROOM_ROOT "%s", path) : path;

    if (area == ROOM_AREA_SHARE)
        return;
    if (is_directory) {
        make_directories(writable);
    } else if (access(writable, F_OK) != 0) {
        make_parents(writable);
        write_file(writable, "");
    }
}

static void mount_tree(const WireJob *job, uint32_t index)
{
    const char *upper = path_of("scratch/upper%u", index);
    const char *work = path_of("scratch/work%u", index);

    REQUIRE(mkdir(upper, 0755) == 0 && chown(upper, job->uid, job->gid) == 0 &&
                mkdir(work, 0755) == 0,
            "make %s", upper);
    traces_watch(upper);
    mount_new("overlay", job->trees[index].path, 0,
              path_of("lowerdir=%s,upperdir=%s,workdir=%s",
                      store_tree_path(&job->trees[index].hash), upper, work));
}

static void open_to_root(void)
{
    REQUIRE(mount(NULL, "/", NULL, MS_REMOUNT | MS_BIND, NULL) == 0 &&
                mount(NULL, "/sys", NULL, MS_REMOUNT, NULL) == 0,
            "make the room writable");
    mount_new("debugfs", "/sys/kernel/debug", 0, NULL);
    mount_new("cgroup2", "/sys/fs/cgroup", 0, NULL);
}

void room_furnish(const WireJob *job)
{
    WireJob so_far = {.trees = job->trees, .mounts = job->mounts};

    identity_prepare(job);
    for (; so_far.tree_count < job->tree_count; so_far.tree_count++) {
        room_make_mount_point(&so_far, job->trees[so_far.tree_count].path, true);
        mount_tree(job, so_far.tree_count);
    }
    for (; so_far.mount_count < job->mount_count; so_far.mount_count++) {
        const WireMount *share = &job->mounts[so_far.mount_count];

        room_make_mount_point(&so_far, share->path, true);
        mount_bind(path_of("shares/%u%s", share->share, share->subpath), share->path,
                   share->read_only);
    }
    if (job->flags & WIRE_JOB_ROOT)
        open_to_root();
    traces_forget();
    wire_put_room(&furnished_for, job);
}
