#include "agent/system.h"

#include "agent/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    NOBODY = 65534
};

void give_up(const char *format, ...)
{
    const char *cause = strerror(errno);
    char action[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(action, sizeof action, format, arguments);
    va_end(arguments);
    const char *message = path_of("cannot %s: %s", action, cause);

    fprintf(stderr, "archrig agent: %s\n", message);
    channel_report_trouble(message);
    _exit(EXIT_FAILURE);
}

void *resize_array(void *array, size_t count, size_t element_size)
{
    void *resized = reallocarray(array, count ? count : 1, element_size);

    REQUIRE(resized, "allocate memory");
    return resized;
}

const char *path_of(const char *format, ...)
{
    static char buffers[4][PATH_MAX];
    static size_t turn;
    char *buffer = buffers[turn++ % COUNT_OF(buffers)];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(buffer, PATH_MAX, format, arguments);
    va_end(arguments);
    return buffer;
}

const char *read_file(const char *path, size_t *length)
{
    static char *content;
    static size_t capacity;
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    size_t used = 0;
    ssize_t got;

    do {
        if (capacity - used < 4096) {
            capacity = capacity ? 2 * capacity : 16384;
            content = resize_array(content, capacity, 1);
        }
        got = read(file, content + used, capacity - used - 1);
        used += got > 0 ? (size_t)got : 0;
    } while (got > 0 && used < WIRE_MAX_FACT);
    if (file >= 0)
        close(file);
    content[used] = '\0';
    if (length)
        *length = used;
    return content;
}

void write_file(const char *path, const char *text)
{
    const int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    const size_t length = strlen(text);

    REQUIRE(file >= 0 && write(file, text, length) == (ssize_t)length, "write %s", path);
    close(file);
}

void make_parents(const char *path)
{
    char parent[PATH_MAX];

    snprintf(parent, sizeof parent, "%s", path);
    char *slash = strrchr(parent, '/');

    if (slash && slash != parent) {
        *slash = '\0';
        make_directories(parent);
    }
}

void make_directories(const char *path)
{
    if (access(path, F_OK) == 0)
        return;
    make_parents(path);
    /* No job is `nobody`, so none can leave files in here. */
    REQUIRE(mkdir(path, 0755) == 0 && chown(path, NOBODY, NOBODY) == 0, "make %s", path);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void remove_tree(const char *path)
{
    REQUIRE(nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0, "remove %s", path);
}

void mount_new(const char *type, const char *path, unsigned long flags, const char *options)
{
    REQUIRE(mount(type, path, type, flags, options) == 0, "mount %s on %s", type, path);
}

void mount_bind(const char *source, const char *path, bool read_only)
{
    REQUIRE(mount(source, path, NULL, MS_BIND, NULL) == 0, "bind %s to %s", source, path);
    REQUIRE(!read_only || mount(NULL, path, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY, NULL) == 0,
            "make %s read-only", path);
}

uint64_t monotonic_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

void sleep_ns(uint64_t duration)
{
    const struct timespec span = {(time_t)(duration / NS_PER_SECOND),
                                  (long)(duration % NS_PER_SECOND)};

    nanosleep(&span, NULL);
}

const char *signal_name(int number)
{
    const char *abbreviation = sigabbrev_np(number);

    return abbreviation ? path_of("SIG%s", abbreviation) : path_of("SIG%d", number);
}

int signal_number(const char *name)
{
    for (int number = 1; number < NSIG; number++)
        if (strcmp(signal_name(number), name) == 0)
            return number;
    return 0;
}
