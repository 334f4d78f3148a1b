#include "profile/record.h"

#include "base/progress.h"
#include "base/text.h"

#include <inttypes.h>

enum {
    KEPT_OUTPUT = 4096,
    SAMPLES_FOR_PROGRESS = 100
};

typedef struct {
    Capture *capture;
    Scene *scene;
} Layout;

typedef struct {
    Profile *profile;
    CodeSource source;
    Layout layouts[WIRE_LAYOUT_SLOTS];
} Recorder;

static void layout_clear(Layout *layout)
{
    g_clear_pointer(&layout->scene, scene_free);
    g_clear_pointer(&layout->capture, capture_free);
}

static void keep_output(void *data, WireStream stream, WireBytes bytes)
{
    GString *output = ((Recorder *)data)->profile->output;

    (void)stream;
    g_string_append_len(output, (const char *)bytes.data, (gssize)bytes.length);
    if (output->len > KEPT_OUTPUT)
        g_string_erase(output, 0, (gssize)(output->len - KEPT_OUTPUT));
}

static void take_layout(void *data, Capture *capture)
{
    Recorder *recorder = data;
    Layout *layout = &recorder->layouts[capture->main_pid % WIRE_LAYOUT_SLOTS];

    layout_clear(layout);
    *layout = (Layout){capture, scene_new(capture, &recorder->source)};
}

static void take_sample(void *data, WireReader *fields)
{
    Recorder *recorder = data;
    Profile *profile = recorder->profile;
    WireReader ahead = *fields;
    const uint32_t pid = wire_get_u32(&ahead);
    const Layout *layout = &recorder->layouts[pid % WIRE_LAYOUT_SLOTS];
    g_autoptr(GArray) stack = NULL;
    SceneProcess *process = NULL;

    if (layout->scene && layout->capture->main_pid == pid && layout->scene->processes->len > 0) {
        const Sample sample = capture_borrow_sample(layout->capture, fields);

        process = layout->scene->processes->pdata[0];
        stack = scene_unwind_sample(process, &sample);
        g_bytes_unref(sample.registers);
    }
    if (!stack) {
        profile->lost++;
        return;
    }
    profile_add(profile, process, stack);
    if (profile->samples % SAMPLES_FOR_PROGRESS == 0)
        progress_show("%s: %" PRIu64 " samples", profile->target->name, profile->samples);
}

static char *describe_trouble(const Outcome *outcome)
{
    g_autofree char *limit = text_duration(outcome->job->limit);

    switch (outcome->end) {
    case JOB_EXITED:
        return outcome->status ? g_strdup_printf("exited with status %u", outcome->status) : NULL;
    case JOB_SIGNALLED:
        return g_strdup_printf("was ended by %s", outcome->detail);
    case JOB_NOT_STARTED:
        return g_strdup_printf("did not start: %s", outcome->detail);
    case JOB_OUT_OF_TIME:
        return g_strdup_printf("was stopped after %s; --timeout gives it longer", limit);
    case JOB_STUCK:
    case JOB_KILLED:
        return g_strdup("got stuck; 'archrig run' says where");
    case JOB_KERNEL_WEDGED:
    case JOB_KERNEL_PANICKED:
        break;
    }
    return g_strdup("took the guest's kernel down");
}

Profile *record_profile(Job *job, Backend *backend, unsigned interval, GError **error)
{
    g_autoptr(Profile) profile = profile_new(job->machine.target, interval);
    Recorder recorder = {.profile = profile, .source = job_code_source(job)};
    const Observer observer = {
        .output = keep_output, .layout = take_layout, .sample = take_sample, .data = &recorder};
    g_auto(Outcome) outcome = {0};

    if (!arch_of_kernel(profile->target)) {
        fail(error, ERROR_USAGE, "archrig cannot read the registers of %s", profile->target->name);
        return NULL;
    }
    job->machine.counted_clock = true;
    job->machine.cpus = 1;
    job->sample_gap_ns = interval * MACHINE_COUNTED_NS;
    g_autoptr(Guest) guest = guest_lease(backend, &job->machine, false, error);
    const bool has_run = guest && job_run(job, guest, &observer, &outcome, error);

    progress_clear();
    for (size_t i = 0; i < G_N_ELEMENTS(recorder.layouts); i++)
        layout_clear(&recorder.layouts[i]);
    if (!has_run)
        return NULL;
    profile->trouble = describe_trouble(&outcome);
    return g_steal_pointer(&profile);
}
