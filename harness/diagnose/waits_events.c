/* Waits for any of several descriptors: poll, select and epoll. */
#include "diagnose/waits.h"

#include <string.h>

enum {
    SHOWN = 3,
    MOST_READ = 1 << 16,
    POLL_ENTRY_SIZE = 8,
    ONLY_OUTPUT = 4 /* of POLLIN | POLLOUT, which all processors number alike */
};

typedef struct {
    uint32_t number;
    bool is_writing;
} Watched;

static void watch(GArray *list, uint64_t number, uint64_t events)
{
    const uint64_t directions = 1 | ONLY_OUTPUT;

    if ((int32_t)number >= 0)
        g_array_append_vals(list,
                            &(Watched){(uint32_t)number, (events & directions) == ONLY_OUTPUT}, 1);
}

static int by_number(const void *left, const void *right)
{
    return (int)((const Watched *)left)->number - (int)((const Watched *)right)->number;
}

/* An event loop opens its own descriptors first, so the last say most. */
static void describe_events(SceneThread *thread, const SystemCall *call, GArray *list)
{
    const guint first = list->len - MIN(list->len, SHOWN);
    g_autoptr(GString) what = g_string_new("for events");
    SceneProcess *peer = NULL;

    g_array_sort(list, by_number);
    for (guint i = first; i < list->len; i++) {
        const Watched *watched = &g_array_index(list, Watched, i);
        g_autofree char *object =
            wait_name_descriptor(thread->process, watched->number, watched->is_writing, &peer);

        g_string_append_printf(what, "%s%s", i > first ? " or " : " on ", object);
    }
    if (first > 0)
        g_string_append_printf(what, " or %u more", first);
    if (list->len == 0)
        g_string_append_printf(what, " (%s)", call->name);
    thread->wait.is_for_events = true;
    wait_describe_with_peer(thread, what->str, list->len == 1 ? peer : NULL);
}

/* With nothing to watch it is a sleep, or pause() as some processors have it. */
static void describe_nothing(SceneThread *thread)
{
    wait_describe(thread, thread->wait.is_timed ? WAIT_SLEEP : WAIT_OTHER, "%s",
                  thread->wait.is_timed ? "on a timer" : "for a signal");
}

void wait_on_poll(SceneThread *thread, const SystemCall *call)
{
    const Space *space = thread->process->space;
    const uint32_t count = MIN((uint32_t)call->arguments[1], MOST_READ);
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(Watched));

    for (uint64_t i = 0, number, events; i < count; i++) {
        const uint64_t entry = call->arguments[0] + i * POLL_ENTRY_SIZE;

        if (space_number(space, entry, 4, &number) && space_number(space, entry + 4, 2, &events))
            watch(list, number, events);
    }
    if (count == 0)
        describe_nothing(thread);
    else
        describe_events(thread, call, list);
}

static bool is_in_set(const Space *space, uint64_t set, uint32_t number)
{
    const uint64_t word_size = space->arch->word_size, bits = 8 * word_size;
    uint64_t word;

    return set && space_word(space, set + number / bits * word_size, &word) &&
           (word >> number % bits & 1);
}

void wait_on_select(SceneThread *thread, const SystemCall *call)
{
    const Space *space = thread->process->space;
    const uint32_t count = MIN((uint32_t)call->arguments[0], MOST_READ);
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(Watched));

    for (uint32_t number = 0; number < count; number++) {
        if (is_in_set(space, call->arguments[1], number))
            watch(list, number, 0);
        else if (is_in_set(space, call->arguments[2], number))
            watch(list, number, ONLY_OUTPUT);
    }
    if (count == 0)
        describe_nothing(thread);
    else
        describe_events(thread, call, list);
}

void wait_on_epoll(SceneThread *thread, const SystemCall *call)
{
    g_autofree char *fact = g_strdup_printf("fdinfo/%u", (uint32_t)call->arguments[0]);
    g_autoptr(GRegex) row =
        g_regex_new("^tfd: +(\\d+) events: +(\\w+)", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(Watched));
    g_autoptr(GMatchInfo) match = NULL;

    g_regex_match(row, capture_text(thread->process->captured->facts, fact), 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_auto(GStrv) fields = g_match_info_fetch_all(match);

        watch(list, g_ascii_strtoull(fields[1], NULL, 10), g_ascii_strtoull(fields[2], NULL, 16));
    }
    describe_events(thread, call, list);
}
