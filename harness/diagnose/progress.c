/* A job that is only slow: its rate, and the limit that would have sufficed. */
#include "diagnose/finding.h"

#include "base/text.h"

#include <string.h>

double progress_next_timer(const Scene *scene, bool only_signals)
{
    g_autoptr(GRegex) entry = g_regex_new(
        only_signals ? ">, \\.?(?:it_real_fn|posix_timer_fn),.*\\n.*\\[in (-?\\d+) "
                     : ">, \\.?(?:it_real_fn|posix_timer_fn|hrtimer_wakeup|timerfd_tmrproc),.*\\n"
                       ".*\\[in (-?\\d+) ",
        G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    double soonest = -1;

    g_regex_match(entry, capture_text(scene->capture->facts, "timer_list"), 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *nanoseconds = g_match_info_fetch(match, 1);
        const double seconds = MAX(g_ascii_strtod(nanoseconds, NULL) / 1e9, 0);

        soonest = soonest < 0 ? seconds : MIN(soonest, seconds);
    }
    return soonest;
}

/* The silence is no longer than those that it has come out of before. */
bool progress_is_writing(const Pace *pace)
{
    const double silence = pace->seconds - pace->last_output_seconds;

    return pace->is_filling_buffer ||
           (pace->output_bytes > 0 &&
            silence <= MAX(1.5 * pace->longest_silence_seconds, MIN(pace->seconds / 8, 1)));
}

/* Rounded up to two digits, with a tenth to spare. */
static double generous(double seconds)
{
    double step = 1;

    seconds *= 1.1;
    while (seconds / step >= 100)
        step *= 10;
    return step * (double)(int64_t)(seconds / step + 1);
}

static char *describe_rate(const Scene *scene, const Pace *pace, bool is_busy, Json *figures)
{
    const double timer = progress_next_timer(scene, false);
    const double until_limit = is_busy ? pace->seconds : MAX(pace->seconds, pace->wall_seconds);
    /* The job ran on while it was sampled. */
    const double rate =
        (double)pace->points / MAX(until_limit + scene->capture->sampling_ms / 1e3, 1e-3);

    if (pace->points > 0)
        json_set_number(figures, "points_per_second", rate);
    if (pace->points > 0 && pace->planned > pace->points &&
        (progress_is_writing(pace) || timer < pace->seconds)) {
        const double limit = generous((double)pace->planned / rate);

        json_set_number(figures, "sufficient_limit", limit);
        return g_strdup_printf("it had finished %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT
                               " tests at %.3g a second, at which rate a limit of %.0f s would "
                               "have sufficed",
                               pace->points, pace->planned, rate, limit);
    }
    if (progress_is_writing(pace)) {
        const double byte_rate = (double)pace->output_bytes / MAX(pace->seconds, 1e-3);
        g_autofree char *size = g_format_size((guint64)byte_rate);

        json_set_number(figures, "bytes_per_second", byte_rate);
        return pace->points > 0
                   ? g_strdup_printf("it was still finishing %.3g tests a second, with no plan to "
                                     "say how many remain",
                                     rate)
                   : g_strdup_printf("it was still writing %s a second, with no plan to say how "
                                     "much remains",
                                     size);
    }
    g_autofree char *wait = text_duration(MAX(timer, 0));
    g_autofree char *silence = text_duration(pace->seconds - pace->last_output_seconds);

    if (timer < 1)
        return g_strdup_printf("its next timer was due in %s, but it had written nothing for %s, "
                               "so it may be polling for something that never comes",
                               wait, silence);
    json_set_number(figures, "sufficient_limit", generous(pace->seconds + timer));
    return g_strdup_printf("its next timer was due in %s, which a limit of %.0f s would have "
                           "reached",
                           wait, generous(pace->seconds + timer));
}

void progress_diagnose(SceneThread *thread, const Frame *blamed, const Pace *pace, Json *diagnosis)
{
    Json *figures = json_set(diagnosis, "progress", json_object_new_object());
    g_autofree char *rate =
        describe_rate(thread->process->scene, pace, json_get(diagnosis, "spin") != NULL, figures);
    g_autofree char *limit = text_duration(pace->seconds);
    g_autofree char *where = finding_where(blamed);
    const bool is_asleep = thread->wait.text && !spin_is_busy(thread);

    finding_set(diagnosis, "progressing", thread, blamed,
                "Out of time after %s, with %s %s%s%s%s: %s.", limit, thread->label,
                is_asleep ? "waiting" : "running", where, is_asleep ? " " : "",
                is_asleep ? thread->wait.text : "", rate);
}
