#include "agent/traces.h"

#include "agent/system.h"

#include <fcntl.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <unistd.h>

static int changes = -1;
static int socket_counts = -1;

void traces_init(void)
{
    changes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    socket_counts = open("/proc/net/sockstat", O_RDONLY | O_CLOEXEC);
    REQUIRE(changes >= 0 && socket_counts >= 0, "watch the room");
}

void traces_watch(const char *directory)
{
    REQUIRE(inotify_add_watch(changes, directory, IN_CREATE | IN_MOVE | IN_DELETE | IN_ATTRIB) >= 0,
            "watch %s", directory);
}

static bool take_changes(void)
{
    char events[1024];

    return read(changes, events, sizeof events) > 0;
}

void traces_forget(void)
{
    while (take_changes())
        continue;
}

static bool has_ipc_objects(void)
{
    struct shm_info segments = {0};
    struct msginfo queues = {0};
    struct seminfo semaphores = {0};
    const union {
        struct seminfo *info;
    } argument = {&semaphores};

    return shmctl(0, SHM_INFO, (struct shmid_ds *)&segments) < 0 || segments.used_ids > 0 ||
           msgctl(0, MSG_INFO, (struct msqid_ds *)&queues) < 0 || queues.msgpool > 0 ||
           semctl(0, 0, SEM_INFO, argument) < 0 || semaphores.semusz > 0;
}

bool traces_in_room(void)
{
    return take_changes() || has_ipc_objects();
}

bool traces_in_network(void)
{
    char counts[512] = {0};

    /* The count of orphans and of sockets in TIME_WAIT covers IPv6 too. */
    return pread(socket_counts, counts, sizeof counts - 1, 0) <= 0 ||
           !strstr(counts, "TCP: inuse 0 orphan 0 tw 0 ");
}
