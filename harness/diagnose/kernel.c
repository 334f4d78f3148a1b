/* A wedged or panicked kernel, from its console and from QEMU's view of its processors. */
#include "diagnose/finding.h"

#include "base/text.h"
#include "diagnose/processors.h"

#include <string.h>

enum {
    MAX_DEPTH = 48
};

/* The kernel's own trace, less its guesses and the code that prints it. */
static Json *trace_from_console(const char *console)
{
    g_autoptr(GRegex) entry =
        g_regex_new("(?<!\\? )(?<![\\w.])\\.?(?!dump_stack|show_|panic\\+|vpanic|die\\+|oops_end)"
                    "([A-Za-z_]\\w*)[\\w.]*\\+0x[0-9a-f]+/0x",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    Json *frames = json_object_new_array();

    g_regex_match(entry, console, 0, &match);
    for (; g_match_info_matches(match) && json_length(frames) < MAX_DEPTH;
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);

        if (json_has_text(json_at(frames, json_length(frames) - 1), "function", name))
            continue;
        Json *frame = json_append(frames, json_object_new_object());

        json_set_text(frame, "function", name);
        json_set_text(frame, "file", NULL);
        json_set(frame, "line", NULL);
        json_set_text(frame, "module", "vmlinux");
    }
    return frames;
}

static const char *first_function(const Json *thread)
{
    return json_get_text(json_at(json_get(thread, "frames"), 0), "function");
}

/* The kernel prints a trace for an oops, but none when panic() is called outright. */
static const char *caller_of_panic(const Json *threads)
{
    for (size_t i = 0; i < json_length(threads); i++) {
        const Json *frames = json_get(json_at(threads, i), "frames");

        for (size_t j = 0; j < json_length(frames); j++)
            if (json_has_text(json_at(frames, j), "function", "panic"))
                return json_get_text(json_at(frames, j + 1), "function");
    }
    return NULL;
}

static bool is_inside(const Json *thread, const char *part)
{
    const Json *frames = json_get(thread, "frames");

    for (size_t i = 0; i < json_length(frames); i++)
        if (strstr(json_get_text_or_empty(json_at(frames, i), "function"), part))
            return true;
    return false;
}

static bool lacks_memory(const Json *threads, const char *console)
{
    for (size_t i = 0; i < json_length(threads); i++)
        if (is_inside(json_at(threads, i), "try_to_free_pages") ||
            is_inside(json_at(threads, i), "out_of_memory"))
            return true;
    return strstr(console, "Out of memory") != NULL;
}

/* The kernel's function would be the wrong thing to blame, and another one each time. */
static void explain_thrashing(double silent_seconds, Json *diagnosis)
{
    g_autofree char *silence = text_duration(silent_seconds);

    finding_set(
        diagnosis, "kernel", NULL, NULL,
        "The job ran out of memory, and the guest answered nothing for %s while its kernel "
        "tried to free some; unless it forks without end, --memory or a case's 'memory' helps.",
        silence);
}

static void explain_wedge(const Json *threads, double silent_seconds, Json *diagnosis)
{
    const Json *busy = json_at(threads, 0);
    g_autofree char *silence = text_duration(silent_seconds);

    for (size_t i = json_length(threads); i-- > 0;)
        if (!is_inside(json_at(threads, i), "idle"))
            busy = json_at(threads, i);
    const char *function = json_get_text(busy, "usually_in");

    finding_set(diagnosis, "kernel", NULL, NULL,
                "The guest answered nothing for %s, and %s was %s%s in %" G_GINT64_FORMAT
                " of %" G_GINT64_FORMAT " samples taken from outside%s.",
                silence, json_get_text_or_empty(busy, "name"),
                function ? "in the kernel's " : "outside the kernel", function ? function : "",
                json_get_integer(busy, "samples"), json_get_integer(busy, "rounds"),
                function && !is_inside(busy, "idle")
                    ? ", which suggests that the kernel is stuck there"
                    : "");
    json_set_text(diagnosis, "culprit", function);
}

Json *diagnose_kernel(const KernelView *view, const char *console, double silent_seconds)
{
    static const char marker[] = "Kernel panic - not syncing: ";
    g_autoptr(Json) diagnosis = diagnose_plainly("kernel", "");
    Json *threads = json_get(diagnosis, "threads");
    const char *panic = strstr(console, marker);

    if (!panic) {
        if (!processors_sample(view, false, threads))
            return NULL;
        if (lacks_memory(threads, console))
            explain_thrashing(silent_seconds, diagnosis);
        else
            explain_wedge(threads, silent_seconds, diagnosis);
        return g_steal_pointer(&diagnosis);
    }
    g_autoptr(Json) trace = json_object_new_object();

    json_set_integer(trace, "pid", 0);
    json_set_integer(trace, "tid", 0);
    json_set_text(trace, "name", "the kernel's own trace");
    json_set_text(trace, "state", "kernel");
    if (json_length(json_set(trace, "frames", trace_from_console(console))) > 0)
        json_append(threads, json_object_get(trace));
    processors_sample(view, true, threads);
    const char *function = first_function(trace) ? first_function(trace) : caller_of_panic(threads);

    panic += strlen(marker);
    finding_set(diagnosis, "kernel", NULL, NULL, "The guest's kernel panicked%s%s: %.*s.",
                function ? " in " : "", function ? function : "", (int)strcspn(panic, "\n"), panic);
    json_set_text(diagnosis, "culprit", function);
    return g_steal_pointer(&diagnosis);
}
