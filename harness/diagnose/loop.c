#include "diagnose/loop.h"

#include "diagnose/listing.h"

enum {
    MAX_SHOWN_INSTRUCTIONS = 40,
    MAX_SHOWN_LINES = 24
};

static const Instruction *instruction_at(const Loop *loop, guint index)
{
    return &g_array_index(loop->instructions, Instruction, index);
}

static int backward_target(const Loop *loop, guint index)
{
    const Instruction *jump = instruction_at(loop, index);

    return jump->jump_target && jump->jump_target <= jump->address
               ? listing_find(loop->instructions, jump->jump_target)
               : -1;
}

/* Sets `first` and `last` to the smallest backward jump over them, and returns that jump. A
 * compiler may scatter a loop over several jumps; then they are widened to all that overlap. */
static int enclose(Loop *loop)
{
    const guint count = loop->instructions->len;
    const guint delay_slot = loop->process->space->arch->return_distance > 0;
    int closing = -1, smallest = -1;

    for (guint i = 0; i < count; i++) {
        const int target = backward_target(loop, i);

        if (target >= 0 && (guint)target <= loop->first && i + delay_slot >= loop->last &&
            (smallest < 0 || (int)i - target < smallest - backward_target(loop, (guint)smallest)))
            smallest = (int)i;
    }
    for (guint i = 0; i < count; i++) {
        const int target = backward_target(loop, i);

        if (smallest >= 0 ? (int)i == smallest
                          : target >= 0 && (guint)target <= loop->last && i >= loop->first) {
            loop->first = MIN(loop->first, (guint)target);
            loop->last = MIN(MAX(loop->last, i + delay_slot), count - 1);
            closing = (int)i;
        }
    }
    return closing;
}

static bool may_loop_unseen(const Loop *loop)
{
    for (guint i = 0; i < loop->instructions->len; i++)
        if (instruction_at(loop, i)->is_indirect_jump)
            return true;
    return false;
}

/* The frame `depth` levels of inlining in from the outermost; false if there are not so many. */
static bool frame_at(const Loop *loop, uint64_t address, guint depth, Frame *frame)
{
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(Frame));

    frames_at(loop->process->scene->codebase, loop->process->space, address, frames);
    if (depth < frames->len)
        *frame = g_array_index(frames, Frame, frames->len - 1 - depth);
    return depth < frames->len;
}

static bool is_shared(const Loop *loop, const GArray *points, guint depth, const Frame *expected)
{
    Frame frame;

    for (guint i = 0; i < points->len; i++)
        if (!frame_at(loop, g_array_index(points, uint64_t, i), depth, &frame) ||
            g_strcmp0(frame.place.function, expected->place.function) != 0)
            return false;
    return true;
}

static uint64_t most_frequent(const GArray *addresses)
{
    const uint64_t *all = (const uint64_t *)(void *)addresses->data;
    uint64_t winner = 0;

    for (guint i = 0, most = 0; i < addresses->len; i++) {
        guint votes = 0;

        for (guint j = 0; j < addresses->len; j++)
            votes += all[j] == all[i];
        if (votes > most) {
            most = votes;
            winner = all[i];
        }
    }
    return winner;
}

static void choose_frame(Loop *loop, int closing)
{
    g_autoptr(GArray) points = g_array_copy(loop->addresses);
    const uint64_t hottest = most_frequent(loop->addresses);
    Frame inner;

    if (closing >= 0)
        g_array_append_vals(points, &instruction_at(loop, (guint)closing)->address, 1);
    frame_at(loop, hottest, 0, &loop->frame);
    for (guint depth = 1; frame_at(loop, hottest, depth, &inner); depth++) {
        if (!is_shared(loop, points, depth, &inner))
            break;
        if (inner.is_users) {
            loop->frame = inner;
            loop->inline_depth = depth;
        }
    }
}

Loop *loop_find(SceneProcess *process, GArray *addresses)
{
    Loop *loop = g_new(Loop, 1);
    uint64_t lowest = UINT64_MAX;
    bool are_all_listed = true;

    for (guint i = 0; i < addresses->len; i++)
        lowest = MIN(lowest, g_array_index(addresses, uint64_t, i));
    *loop = (Loop){.process = process,
                   .addresses = g_array_ref(addresses),
                   .instructions = listing_around(process->space, process->scene->target, lowest),
                   .first = G_MAXUINT};
    for (guint i = 0; i < addresses->len; i++) {
        const int index = listing_find(loop->instructions, g_array_index(addresses, uint64_t, i));

        are_all_listed &= index >= 0;
        if (index >= 0) {
            loop->first = MIN(loop->first, (guint)index);
            loop->last = MAX(loop->last, (guint)index);
        }
    }
    const int closing = loop->first <= loop->last ? enclose(loop) : -1;

    loop->is_absent = closing < 0 && are_all_listed && !may_loop_unseen(loop) &&
                      space_function(process->space, lowest).name;
    choose_frame(loop, closing);
    return loop;
}

void loop_free(Loop *loop)
{
    g_array_unref(loop->addresses);
    g_array_unref(loop->instructions);
    g_free(loop);
}

/* The line of the loop's own function at that address, or 0. */
static unsigned line_at(const Loop *loop, uint64_t address)
{
    Frame frame;

    return frame_at(loop, address, loop->inline_depth, &frame) &&
                   g_strcmp0(frame.place.function, loop->frame.place.function) == 0 &&
                   g_strcmp0(frame.place.path, loop->frame.place.path) == 0
               ? frame.place.line
               : 0;
}

static Json *source_to_json(const Loop *loop)
{
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(unsigned));
    const unsigned hottest = loop->frame.place.line;
    unsigned first = hottest, last = hottest;

    for (guint i = 0; i < loop->addresses->len; i++)
        g_array_append_vals(
            lines, &(unsigned){line_at(loop, g_array_index(loop->addresses, uint64_t, i))}, 1);
    for (guint i = loop->first; i <= loop->last; i++) {
        const unsigned line = line_at(loop, instruction_at(loop, i)->address);

        first = line ? MIN(first, line) : first;
        last = MAX(last, line);
    }
    first = MAX(first - MIN(first, 1), hottest - MIN(hottest, MAX_SHOWN_LINES / 2));
    g_autofree char *file =
        codebase_source_file(loop->process->scene->codebase, loop->frame.place.path);

    return listing_source_to_json(file, first, MIN(last + 1, first + MAX_SHOWN_LINES), lines);
}

Json *loop_to_json(const Loop *loop)
{
    Json *object = json_object_new_object();
    const guint hottest = (guint)MAX(listing_find(loop->instructions, loop->frame.address), 0);
    const guint first = loop->last - loop->first < MAX_SHOWN_INSTRUCTIONS
                            ? loop->first
                            : MAX(loop->first, hottest - MIN(hottest, MAX_SHOWN_INSTRUCTIONS / 2));

    json_set(object, "source", source_to_json(loop));
    json_set(object, "disassembly",
             listing_instructions_to_json(loop->instructions, first,
                                          MIN(loop->last, first + MAX_SHOWN_INSTRUCTIONS - 1),
                                          loop->addresses));
    return object;
}
