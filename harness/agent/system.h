/* Small helpers over system calls.
 *
 * The agent has one way to fail: it tells the host why, and the host discards the guest. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum {
    NS_PER_US = 1000,
    NS_PER_MS = 1000 * 1000,
    NS_PER_SECOND = 1000 * 1000 * 1000
};

/* Gives up, with errno's text after the message. */
_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define REQUIRE(condition, ...) ((condition) ? (void)0 : give_up(__VA_ARGS__))

void *resize_array(void *array, size_t count, size_t element_size);

/* Formats into one of a few static buffers, which are used in turn. */
const char *path_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A file's content with a NUL after it, valid until the next call; "" if it cannot be read. */
const char *read_file(const char *path, size_t *length);
void write_file(const char *path, const char *text);

/* Makes the directories above `path`, and `path` itself with make_directories(). */
void make_parents(const char *path);
void make_directories(const char *path);
void remove_tree(const char *path);

void mount_new(const char *type, const char *path, unsigned long flags, const char *options);
void mount_bind(const char *source, const char *path, bool read_only);

uint64_t monotonic_ns(void);
void sleep_ns(uint64_t duration);

/* Signal numbers differ between processors, so they travel by name. */
const char *signal_name(int number);
int signal_number(const char *name);
