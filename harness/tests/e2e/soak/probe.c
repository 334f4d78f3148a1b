/* Prints the guest's boot id, clocks, used memory and tasks. Now and then it leaves a file or a
 * closing socket behind, so that the agent must replace the room or the network. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

enum {
    JOBS_PER_FILE = 23,
    JOBS_PER_SOCKET = 211
};

static const char *start_of(const char *path)
{
    static char text[256];
    const int file = open(path, O_RDONLY);

    memset(text, 0, sizeof text);
    if (file < 0 || read(file, text, sizeof text - 1) <= 0)
        exit(EXIT_FAILURE);
    return text;
}

static long kilobytes_of(const char *memory, const char *name)
{
    const char *line = strstr(memory, name);

    if (!line)
        exit(EXIT_FAILURE);
    return strtol(line + strlen(name), NULL, 10);
}

static long long microseconds(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

static int leave_socket(void)
{
    const struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(5151), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);

    return bind(listener, (const void *)&address, sizeof address) || listen(listener, 1) ||
           connect(client, (const void *)&address, sizeof address) ||
           close(accept(listener, NULL, NULL));
}

int main(void)
{
    const char *memory = start_of("/proc/meminfo");
    const long used = kilobytes_of(memory, "MemTotal:") - kilobytes_of(memory, "MemAvailable:");
    const long long now = microseconds(CLOCK_REALTIME);
    struct sysinfo machine;

    if (sysinfo(&machine) != 0)
        return EXIT_FAILURE;
    printf("%.36s %lld %lld %ld %d\n", start_of("/proc/sys/kernel/random/boot_id"), now,
           microseconds(CLOCK_MONOTONIC), used, machine.procs);
    if (now % JOBS_PER_FILE == 0 && open("/tmp/left", O_CREAT | O_EXCL, 0600) < 0)
        return EXIT_FAILURE;
    return now % JOBS_PER_SOCKET == 0 && leave_socket();
}
