#include "diagnose/frames.h"

#include <inttypes.h>

enum {
    MAX_CYCLE = 16,
    MIN_REPEATS = 4,
    KEPT_INNER = 96,
    KEPT_OUTER = 32,
    BLAME_DEPTH = 256,
};

void frames_at(Codebase *codebase, const Space *space, uint64_t address, GArray *frames)
{
    const Mapping *mapping = space_mapping(space, address);
    const SourcePlace generated = {.function = perf_map_find(space->perf_map, address).name};
    const GArray *places = !generated.function && mapping && mapping->module
                               ? module_places(mapping->module, address - mapping->bias)
                               : NULL;
    const guint count = places ? places->len : 1;

    for (guint i = 0; i < count; i++) {
        Frame frame = {.place = places ? g_array_index(places, SourcePlace, i) : generated,
                       .address = address,
                       .mapping = mapping,
                       .is_inlined = i + 1 < count};

        frame.is_users = codebase_is_users(codebase, places ? mapping : NULL, &frame.place);
        g_array_append_val(frames, frame);
    }
}

static GArray *frames_of(Codebase *codebase, const Space *space, const GArray *stack, guint index)
{
    const Activation *activation = &g_array_index(stack, Activation, index);
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(Frame));

    frames_at(codebase, space, activation_address(space, activation), frames);
    g_array_index(frames, Frame, 0).is_signal_return = activation->is_signal_return;
    return frames;
}

Frame frames_blame(Codebase *codebase, const Space *space, const GArray *stack, guint first)
{
    Frame innermost = {0};

    for (guint i = first; i < stack->len && i < first + BLAME_DEPTH; i++) {
        g_autoptr(GArray) frames = frames_of(codebase, space, stack, i);

        for (guint j = 0; j < frames->len; j++)
            if (g_array_index(frames, Frame, j).is_users)
                return g_array_index(frames, Frame, j);
        if (i == first ||
            (!innermost.place.function && innermost.mapping && innermost.mapping->module))
            innermost = g_array_index(frames, Frame, 0);
    }
    return innermost;
}

static char *module_name(const Frame *frame)
{
    return frame->mapping && frame->mapping->module ? g_path_get_basename(frame->mapping->name)
                                                    : NULL;
}

char *frame_name(const Frame *frame)
{
    g_autofree char *module = module_name(frame);

    if (frame->place.function)
        return g_strdup(frame->place.function);
    if (module)
        return g_strdup_printf("%s+0x%" PRIx64, module, frame->address - frame->mapping->bias);
    return g_strdup_printf("0x%" PRIx64, frame->address);
}

char *frame_describe(const Frame *frame)
{
    g_autofree char *name = frame_name(frame);

    if (!frame->place.path)
        return g_steal_pointer(&name);
    g_autofree char *file = g_path_get_basename(frame->place.path);

    return g_strdup_printf("%s (%s:%u)", name, file, frame->place.line);
}

static Json *frame_to_json(const Frame *frame)
{
    Json *object = json_object_new_object();
    g_autofree char *file = frame->place.path ? g_path_get_basename(frame->place.path) : NULL;
    g_autofree char *module = module_name(frame);

    json_set_text(object, "function", frame->place.function);
    json_set_text(object, "file", file);
    json_set(object, "line", file ? json_object_new_int64(frame->place.line) : NULL);
    if (file)
        json_set_text(object, "path", frame->place.path);
    json_set_format(object, "address", "0x%" PRIx64, frame->address);
    if (module) {
        json_set_text(object, "module", module);
        json_set_format(object, "offset", "0x%" PRIx64, frame->address - frame->mapping->bias);
    } else if (frame->mapping && frame->mapping->is_executable) {
        json_set_bool(object, "generated", true);
    }
    if (frame->is_inlined)
        json_set_bool(object, "inlined", true);
    if (frame->is_signal_return)
        json_set_bool(object, "signal", true);
    json_set_bool(object, "user", frame->is_users);
    return object;
}

/* A run of activations that stands for `repeats` such runs. */
typedef struct {
    guint first, length, repeats;
} Run;

static Run run_at(const GArray *stack, guint first)
{
    const Activation *all = (const Activation *)(void *)stack->data;

    for (guint length = 1; length <= MAX_CYCLE; length++) {
        guint end = first + length;

        while (end < stack->len && all[end].pc == all[end - length].pc)
            end++;
        if (end <= stack->len && (end - first) / length >= MIN_REPEATS)
            return (Run){first, length, (end - first) / length};
    }
    return (Run){first, 1, 1};
}

static void append_run(Codebase *codebase, const Space *space, const GArray *stack, const Run *run,
                       Json *list)
{
    const size_t before = json_length(list);

    for (guint i = run->first; i < run->first + run->length; i++) {
        g_autoptr(GArray) frames = frames_of(codebase, space, stack, i);

        for (guint j = 0; j < frames->len; j++)
            json_append(list, frame_to_json(&g_array_index(frames, Frame, j)));
    }
    if (run->repeats > 1) {
        Json *last = json_at(list, json_length(list) - 1);

        json_set_integer(last, "cycle_frames", (int64_t)(json_length(list) - before));
        json_set_integer(last, "cycle_repeats", run->repeats);
    }
}

static void note_omission(const Json *list, int64_t omitted)
{
    if (omitted > 0)
        json_set_integer(json_at(list, json_length(list) - 1), "omitted_after", omitted);
}

Json *frames_to_json(Codebase *codebase, const Space *space, const GArray *stack, size_t most)
{
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(Run));
    Json *list = json_object_new_array();
    int64_t omitted = 0;

    for (guint next = 0; next < stack->len;) {
        const Run run = run_at(stack, next);

        g_array_append_val(runs, run);
        next += run.length * run.repeats;
    }
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = &g_array_index(runs, Run, i);

        if ((i >= KEPT_INNER && i + KEPT_OUTER < runs->len) ||
            (i > 0 && json_length(list) >= most)) {
            omitted += run->length * run->repeats;
            continue;
        }
        note_omission(list, omitted);
        omitted = 0;
        append_run(codebase, space, stack, run, list);
    }
    note_omission(list, omitted);
    return list;
}

char *frames_fold(Codebase *codebase, const Space *space, const GArray *stack)
{
    GString *folded = g_string_new(NULL);

    for (guint i = MIN(stack->len, BLAME_DEPTH); i-- > 0;) {
        g_autoptr(GArray) frames = frames_of(codebase, space, stack, i);

        for (guint j = frames->len; j-- > 0;) {
            const Frame *frame = &g_array_index(frames, Frame, j);
            g_autofree char *module = module_name(frame);
            /* Offsets would split one unnamed function into many. */
            g_autofree char *name = frame->place.function
                                        ? g_strdup(frame->place.function)
                                        : g_strdup_printf("[%s]", module ? module : "generated");

            g_string_append_printf(folded, "%s%s", folded->len ? ";" : "",
                                   g_strdelimit(name, ";\n", ':'));
        }
    }
    return g_string_free(folded, FALSE);
}
