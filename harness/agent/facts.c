#include "agent/facts.h"

#include "agent/channel.h"
#include "agent/peers.h"
#include "agent/streams.h"
#include "agent/system.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void facts_send(Task about, const char *name, const void *bytes, size_t length)
{
    size_t sent = 0;

    do {
        const size_t piece = length - sent < WIRE_CHUNK ? length - sent : WIRE_CHUNK;
        WireWriter *message = channel_begin(WIRE_FACT);

        wire_put_u32(message, (uint32_t)about.pid);
        wire_put_u32(message, (uint32_t)about.tid);
        wire_put_string(message, name);
        wire_put_bytes(message, (const uint8_t *)bytes + sent, piece);
        channel_end();
        sent += piece;
    } while (sent < length);
    channel_keep_alive();
}

void facts_send_text(Task about, const char *name, const char *text)
{
    facts_send(about, name, text, strlen(text));
}

static void send_file(Task about, const char *name, const char *path)
{
    size_t length;
    const char *content = read_file(path, &length);

    if (length > 0)
        facts_send(about, name, content, length);
}

void facts_of_guest(void)
{
    static const char *const names[] = {"timer_list", "locks",    "net/tcp", "net/tcp6",
                                        "net/udp",    "net/udp6", "net/unix"};
    const Task guest = {0};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        send_file(guest, names[i], path_of("/proc/%s", names[i]));
    peers_send();
    send_file(guest, "syscalls32", "syscalls32");
    send_file(guest, "syscalls64", "syscalls64");
    facts_send_text(guest, "streams",
                    path_of("%" PRIu64 " %" PRIu64 " %" PRIu64, streams_inode(STDIN_FILENO),
                            streams_inode(STDOUT_FILENO), streams_inode(STDERR_FILENO)));
}

/* One line each: number, access (r, w or b for both), link. */
static bool send_descriptor(Task task, int number, const char *link)
{
    struct stat status = {0};

    lstat(task_path(task, path_of("fd/%d", number)), &status);
    const int access = !(status.st_mode & S_IWUSR) ? 'r' : status.st_mode & S_IRUSR ? 'b' : 'w';

    facts_send_text((Task){task.pid, 0}, "descriptors",
                    path_of("%d %c %.*s\n", number, access, (int)strcspn(link, "\n"), link));
    if (strcmp(link, "anon_inode:[eventpoll]") == 0) {
        char name[32];

        snprintf(name, sizeof name, "fdinfo/%d", number);
        send_file((Task){task.pid, 0}, name, task_path(task, name));
    }
    return true;
}

void facts_of_process(Task task)
{
    static const char *const names[] = {"maps", "auxv", "cmdline"};
    const Task process = {task.pid, 0};
    char program[PATH_MAX] = {0};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        send_file(process, names[i], task_path(task, names[i]));
    if (readlink(task_path(task, "exe"), program, sizeof program - 1) > 0)
        facts_send_text(process, "exe", program);
    send_file(process, "perf-map", path_of("/tmp/perf-%d.map", task.pid));
    task_each_descriptor(task, send_descriptor);
}

void facts_of_thread(Task task)
{
    static const char *const names[] = {"status", "stat", "syscall", "wchan"};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        send_file(task, names[i], task_path(task, names[i]));
}
