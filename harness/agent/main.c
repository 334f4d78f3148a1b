/* PID 1 of the guest. It prepares the machine, then starts one room after another.
 *
 * The initramfs holds `room`, the root directory of jobs, and `store`, the pushed content. */
#include "agent/channel.h"
#include "agent/crash.h"
#include "agent/health.h"
#include "agent/schedule.h"
#include "agent/serve.h"
#include "agent/system.h"

#include <errno.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <unistd.h>

static void mount_shares(void)
{
    const char *count = getenv("archrig_shares"); /* from the kernel's command line */

    for (long share = 0; count && share < strtol(count, NULL, 10); share++) {
        const char *path = path_of("/shares/%ld", share);

        make_directories(path);
        REQUIRE(mount(path_of("share%ld", share), path, "9p", 0,
                      "trans=virtio,version=9p2000.L,cache=mmap,access=client,msize=512000") == 0,
                "mount shared directory %ld", share);
    }
}

static void set_limits(void)
{
    /* A fork bomb must run out of tasks before the kernel runs out of memory. */
    const uint64_t bytes_per_task = 128 << 10;
    const struct rlimit files = {1024, 1 << 19};
    struct sysinfo machine;

    REQUIRE(sysinfo(&machine) == 0, "read the size of memory");
    const uint64_t count = (uint64_t)machine.totalram * machine.mem_unit / bytes_per_task;
    const struct rlimit tasks = {(rlim_t)count, (rlim_t)count};

    write_file("/proc/sys/kernel/threads-max", path_of("%llu", (unsigned long long)count));
    REQUIRE(setrlimit(RLIMIT_NPROC, &tasks) == 0 && setrlimit(RLIMIT_SIGPENDING, &tasks) == 0 &&
                setrlimit(RLIMIT_NOFILE, &files) == 0,
            "set resource limits");
}

static void start_loopback(void)
{
    const int handle = socket(AF_INET, SOCK_DGRAM, 0);
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};

    REQUIRE(handle >= 0 && ioctl(handle, SIOCSIFFLAGS, &request) == 0, "start loopback");
    close(handle);
}

/* An initramfs that is packed without root cannot hold devices. */
static void make_devices(void)
{
    static const char *const names[] = {"null", "zero", "full", "random", "urandom", "tty"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct stat device;

        REQUIRE(stat(path_of("/dev/%s", names[i]), &device) == 0 &&
                    mknod(path_of("/room/dev/%s", names[i]), S_IFCHR | 0666, device.st_rdev) == 0,
                "make /dev/%s", names[i]);
    }
}

static void prepare_machine(void)
{
    umask(0);
    mount_new("devtmpfs", "/dev", 0, NULL);
    channel_open();
    mount_new("proc", "/proc", 0, NULL);
    REQUIRE(mount(NULL, "/", NULL, MS_REMOUNT | MS_NOATIME, "size=75%,nr_inodes=0") == 0,
            "resize the store");
    mount_bind("/store", "/store-ro", true);
    make_devices();
    mount_shares();
    REQUIRE(sethostname("archrig", strlen("archrig")) == 0, "set the host name");
    set_limits();
    start_loopback();
    write_file("/proc/self/oom_score_adj", "-1000");
    health_open();
    crash_listen();
    schedule_init();
}

static int enter_room(void *unused)
{
    (void)unused;
    return (int)serve_jobs();
}

static RoomEnd run_room(void)
{
    static _Alignas(64) char stack[512 << 10];
    const pid_t room = clone(enter_room, stack + sizeof stack,
                             CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWIPC | SIGCHLD, NULL);
    int status;

    REQUIRE(room > 0 && waitpid(room, &status, 0) == room, "start a room");
    if (!WIFEXITED(status) || WEXITSTATUS(status) == EXIT_FAILURE) {
        errno = ECHILD;
        give_up("go on after the room ended with status %#x", (unsigned)status);
    }
    return (RoomEnd)WEXITSTATUS(status);
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], CRASH_HELPER_ARGUMENT) == 0)
        return crash_helper(argv[2]);
    prepare_machine();
    wire_put_u32(channel_begin(WIRE_READY), WIRE_VERSION);
    channel_end();
    channel_flush();
    for (;;) {
        if (run_room() == ROOM_END_SOCKETS_LEFT) {
            REQUIRE(unshare(CLONE_NEWNET) == 0, "replace the network");
            start_loopback();
        }
    }
}
