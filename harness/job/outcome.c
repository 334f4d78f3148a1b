/* Explains how a job ended, as job/job.h declares it. */
#include "job/job.h"

#include "base/text.h"
#include "diagnose/unflushed.h"

void outcome_clear(Outcome *outcome)
{
    g_free(outcome->detail);
    g_clear_pointer(&outcome->scene, scene_free);
    g_clear_pointer(&outcome->capture, capture_free);
    g_clear_pointer(&outcome->child_crash, capture_free);
    json_object_put(outcome->kernel_diagnosis);
    *outcome = (Outcome){0};
}

static const Scene *final_scene(Outcome *outcome)
{
    const CodeSource source = job_code_source(outcome->job);

    if (!outcome->scene && outcome->capture)
        outcome->scene = scene_new(outcome->capture, &source);
    return outcome->scene;
}

GString *outcome_unflushed(Outcome *outcome)
{
    const Scene *scene = final_scene(outcome);

    return scene ? unflushed_text(scene) : g_string_new(NULL);
}

static Json *diagnose_child_crash(const Outcome *outcome, const char *directory)
{
    const CodeSource source = job_code_source(outcome->job);
    g_autoptr(Scene) scene = outcome->child_crash ? scene_new(outcome->child_crash, &source) : NULL;

    return scene ? diagnose_scene(scene, &outcome->pace, directory) : NULL;
}

static Json *diagnose_without_evidence(const Outcome *outcome)
{
    g_autofree char *limit = text_duration(outcome->seconds);
    g_autofree char *summary = NULL;

    if (outcome->end == JOB_STUCK)
        return diagnose_plainly("blocked", "Nothing can wake the job.");
    if (outcome->end == JOB_OUT_OF_TIME) {
        summary = g_strdup_printf("Out of time after %s; it ended while it was being sampled, so "
                                  "a slightly longer limit may suffice.",
                                  limit);
        return diagnose_plainly("progressing", summary);
    }
    if (outcome->is_out_of_memory)
        summary = g_strdup_printf("The job ran out of memory, and the kernel ended it with %s; the "
                                  "guest has %uM, which --memory or a case's 'memory' raises.",
                                  outcome->detail, machine_memory(&outcome->job->machine));
    else
        summary = g_strdup_printf("%s ended the program; that signal leaves no core, and so no "
                                  "stacks.",
                                  outcome->detail);
    return diagnose_plainly("signal", summary);
}

Json *outcome_diagnose(Outcome *outcome, const char *directory)
{
    if (outcome->kernel_diagnosis)
        return json_object_get(outcome->kernel_diagnosis);
    if (outcome->end == JOB_EXITED || outcome->end == JOB_KILLED || outcome->end == JOB_NOT_STARTED)
        return diagnose_child_crash(outcome, directory);
    const Scene *scene = final_scene(outcome);
    Pace *pace = &outcome->pace;

    pace->is_filling_buffer = scene && outcome->peek_seconds > pace->last_output_seconds &&
                              unflushed_size(scene) > outcome->unflushed_at_peek;
    Json *diagnosis = scene ? diagnose_scene(scene, pace, directory) : NULL;
    g_autoptr(Json) earlier = diagnose_child_crash(outcome, NULL);

    if (!diagnosis)
        diagnosis = diagnose_without_evidence(outcome);
    else if (outcome->is_out_of_memory)
        diagnose_add_note(diagnosis,
                          "The job ran out of memory, and the kernel ended one of its processes.");
    if (earlier)
        json_set_text(diagnosis, "earlier_crash", json_get_text(earlier, "summary"));
    return diagnosis;
}
