#include "profile/profile.h"

#include "base/text.h"
#include "diagnose/listing.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_STACKS = 50000,
    LEAST_SAMPLES_TO_LIST = 3
};

static void code_free(void *data)
{
    ProfileCode *code = data;

    g_free(code->name);
    g_hash_table_unref(code->by_offset);
    g_clear_pointer(&code->instructions, g_array_unref);
    g_ptr_array_unref(code->places);
    g_free(code);
}

Profile *profile_new(const Target *target, unsigned interval)
{
    Profile *profile = g_new(Profile, 1);

    *profile = (Profile){.target = target,
                         .interval = interval,
                         .folded = json_object_new_object(),
                         .lines = json_object_new_object(),
                         .code = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, code_free),
                         .output = g_string_new(NULL)};
    return profile;
}

void profile_free(Profile *profile)
{
    json_object_put(profile->folded);
    json_object_put(profile->lines);
    g_hash_table_unref(profile->code);
    g_free(profile->trouble);
    g_string_free(profile->output, TRUE);
    g_free(profile);
}

void profile_count(Json *counts, const char *key, int64_t samples)
{
    json_set_integer(counts, key, json_get_integer(counts, key) + samples);
}

/* Recursion can make new stacks without end. Past a limit, only their innermost frame is kept. */
static void count_stack(Profile *profile, const char *stack, const char *innermost)
{
    const bool has_room =
        json_object_object_length(profile->folded) < MAX_STACKS || json_get(profile->folded, stack);
    g_autofree char *cut = has_room ? NULL : g_strconcat("[further stacks];", innermost, NULL);

    profile_count(profile->folded, has_room ? stack : cut, 1);
}

/* "FILE:LINE", or "" where there is no line table. */
static char *describe_place(const SceneProcess *process, uint64_t address)
{
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(Frame));

    frames_at(process->scene->codebase, process->space, address, frames);
    const SourcePlace *place = &g_array_index(frames, Frame, 0).place;

    if (!place->path)
        return g_strdup("");
    g_autofree char *file = g_path_get_basename(place->path);
    g_autofree char *text = g_strdup_printf("%s:%u", file, place->line);

    return text_printable(text);
}

static void disassemble(ProfileCode *code, const SceneProcess *process, uint64_t address)
{
    code->instructions = listing_around(process->space, process->scene->target, address);
    for (guint i = 0; i < code->instructions->len; i++)
        g_ptr_array_add(
            code->places,
            describe_place(process, g_array_index(code->instructions, Instruction, i).address));
}

/* The code is read while its process's layout is at hand, but only if it may be worth showing. */
static void count_instruction(Profile *profile, const SceneProcess *process, uint64_t address)
{
    const Symbol function = space_function(process->space, address);

    if (!function.name)
        return;
    g_autofree char *key = g_strdup_printf("%s\n%" PRIu64, function.name, function.size);
    ProfileCode *code = g_hash_table_lookup(profile->code, key);
    void *offset = GSIZE_TO_POINTER(address - function.start);

    if (!code) {
        code = g_new(ProfileCode, 1);
        *code = (ProfileCode){.name = text_printable(function.name),
                              .by_offset = g_hash_table_new(NULL, NULL),
                              .places = g_ptr_array_new_with_free_func(g_free)};
        g_hash_table_insert(profile->code, g_steal_pointer(&key), code);
    }
    g_hash_table_insert(
        code->by_offset, offset,
        GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(code->by_offset, offset)) + 1));
    code->samples++;
    if (!code->instructions && code->samples >= LEAST_SAMPLES_TO_LIST &&
        code->samples * 100 >= profile->samples) {
        code->start = function.start;
        disassemble(code, process, address);
    }
}

void profile_add(Profile *profile, const SceneProcess *process, const GArray *stack)
{
    const uint64_t address = g_array_index(stack, Activation, 0).pc;
    g_autofree char *place = describe_place(process, address);
    g_autofree char *raw = frames_fold(process->scene->codebase, process->space, stack);
    g_autofree char *folded = text_printable(raw);
    const char *separator = strrchr(folded, ';');
    const char *innermost = separator ? separator + 1 : folded;
    g_autofree char *line = g_strdup_printf("%s in %s", place, innermost);

    profile->samples++;
    count_stack(profile, folded, innermost);
    if (*place)
        profile_count(profile->lines, line, 1);
    count_instruction(profile, process, address);
}
