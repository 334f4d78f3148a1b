/* Checks what a job has, and that no job before it left anything; then leaves what its argument
 * names. */
#define _GNU_SOURCE
#include <archrig/tap.h>
#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <mqueue.h>
#include <netdb.h>
#include <pty.h>
#include <pwd.h>
#include <signal.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    PORT = 5151,
    SEGMENT_KEY = 77
};

static const char *const writable[] = {"/tmp", "/var/tmp", "/dev/shm", "/home/user", "."};

static unsigned count_entries(const char *path, bool only_numbers)
{
    DIR *directory = opendir(path);
    unsigned count = 0;

    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        count += entry->d_name[0] != '.' && (!only_numbers || strtol(entry->d_name, NULL, 10) > 0);
    if (directory)
        closedir(directory);
    return count;
}

static int listen_on(int family)
{
    const struct sockaddr_in old = {
        .sin_family = AF_INET, .sin_port = htons(PORT), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const struct sockaddr_in6 new = {
        .sin6_family = AF_INET6, .sin6_port = htons(PORT), .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    const int listener = socket(family, SOCK_STREAM, 0);
    const int bound = family == AF_INET ? bind(listener, (const void *)&old, sizeof old)
                                        : bind(listener, (const void *)&new, sizeof new);

    return bound == 0 && listen(listener, 1) == 0 ? listener : -1;
}

/* The side that closes first keeps its port for a minute. */
static bool leave_port(int listener)
{
    struct sockaddr_in6 address = {0};
    socklen_t size = sizeof address;

    if (getsockname(listener, (void *)&address, &size) != 0)
        return false;
    const int client = socket(address.sin6_family, SOCK_STREAM, 0);

    return connect(client, (const void *)&address, size) == 0 &&
           close(accept(listener, NULL, NULL)) == 0 && close(client) == 0;
}

static bool leave(const char *what, const int listeners[2])
{
    if (strcmp(what, "process") == 0 && fork() == 0) {
        setsid();
        signal(SIGTERM, SIG_IGN);
        pause();
    }
    if (strcmp(what, "port") == 0 || strcmp(what, "port6") == 0)
        return leave_port(listeners[strcmp(what, "port6") == 0]);
    if (strcmp(what, "segment") == 0)
        return shmget(SEGMENT_KEY, 1, IPC_CREAT | 0600) >= 0;
    if (strcmp(what, "queue") == 0)
        return mq_open("/left", O_CREAT | O_RDWR, 0600, NULL) >= 0;
    return !strchr(what, '/') || creat(what, 0600) >= 0;
}

int main(int count, char **arguments)
{
    const int listeners[] = {listen_on(AF_INET), listen_on(AF_INET6)};
    const char *host_time = getenv("HOST_TIME");
    struct addrinfo *found = NULL;
    int master, slave;

    for (size_t i = 0; i < sizeof writable / sizeof *writable; i++)
        tap_ok(access(writable[i], W_OK) == 0 && count_entries(writable[i], false) == 0,
               "%s is empty", writable[i]);
    tap_ok(count_entries("/proc", true) == 2, "no other process is there");
    tap_ok(listeners[0] >= 0 && listeners[1] >= 0, "the port is free");
    tap_ok(shmget(SEGMENT_KEY, 1, 0) < 0 && mq_open("/left", O_RDWR) < 0, "no IPC object is there");
    tap_ok(geteuid() != 0 && getpwuid(geteuid()), "the user is an ordinary one, with a name");
    tap_ok(open(arguments[0], O_WRONLY) < 0 && chmod(arguments[0], 0) < 0 &&
               creat("/etc/new", 0600) < 0,
           "the rest is read-only");
    tap_ok(openpty(&master, &slave, NULL, NULL, NULL) == 0, "there are terminals");
    tap_ok(getaddrinfo("localhost", NULL, NULL, &found) == 0, "localhost has an address");
    tap_ok(count_entries("/sys/class/net", false) == 1, "there is no network card");
    tap_ok(host_time && labs(time(NULL) - strtol(host_time, NULL, 10) - 300) <= 301,
           "the time is the host's");
    tap_ok(count == 2 && leave(arguments[1], listeners), "it leaves something behind");
    return tap_done();
}
