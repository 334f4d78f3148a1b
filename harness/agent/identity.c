#include "agent/identity.h"

#include "agent/room.h"
#include "agent/system.h"

#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static int user_namespace = -1;

static uint32_t shown_id(uint32_t id)
{
    return id ? id : WIRE_JOB_UID;
}

static int hold_namespace(void *unused)
{
    (void)unused;
    return pause();
}

static void disguise_root(const WireJob *job)
{
    /* These are open to uid 0 even without capabilities. */
    static const char *const privileged[] = {"/proc/sys", "/proc/sysrq-trigger", "/proc/irq",
                                             "/proc/bus"};
    static _Alignas(64) char stack[16 << 10];
    const pid_t holder = clone(hold_namespace, stack + sizeof stack, CLONE_NEWUSER | SIGCHLD, NULL);

    REQUIRE(holder > 0, "make a user namespace");
    write_file(path_of("/proc/%d/uid_map", holder), path_of("%u 0 1", shown_id(0)));
    write_file(path_of("/proc/%d/gid_map", holder),
               path_of("%u %u 1", shown_id(job->gid), job->gid));
    user_namespace = open(path_of("/proc/%d/ns/user", holder), O_RDONLY | O_CLOEXEC);
    REQUIRE(user_namespace >= 0 && kill(holder, SIGKILL) == 0 && waitpid(holder, NULL, 0) == holder,
            "keep the user namespace");
    for (size_t i = 0; i < COUNT_OF(privileged); i++)
        if (access(privileged[i], F_OK) == 0)
            mount_bind(privileged[i], privileged[i], true);
}

void identity_prepare(const WireJob *job)
{
    write_file(ROOM_ROOT "/etc/passwd", path_of("root:x:0:0:root:/root:/bin/sh\n"
                                                "user:x:%u:%u:user:/home/user:/bin/sh\n"
                                                "nobody:x:65534:65534:nobody:/:/bin/false\n",
                                                shown_id(job->uid), shown_id(job->gid)));
    write_file(ROOM_ROOT "/etc/group",
               path_of("root:x:0:\nuser:x:%u:\nnogroup:x:65534:\n", shown_id(job->gid)));
    if (job->uid == 0 && !(job->flags & WIRE_JOB_ROOT))
        disguise_root(job);
}

bool identity_assume(const WireJob *job)
{
    const bool disguised = user_namespace >= 0;
    const uid_t uid = disguised ? shown_id(job->uid) : job->uid;
    const gid_t gid = disguised ? shown_id(job->gid) : job->gid;

    if (job->flags & WIRE_JOB_ROOT)
        return true;
    return (!disguised || setns(user_namespace, CLONE_NEWUSER) == 0) &&
           setresgid(gid, gid, gid) == 0 && setresuid(uid, uid, uid) == 0;
}
