#include "report/evidence.h"

#include "base/defuse.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    BRIEF_GROUPS = 8,
    BRIEF_FRAMES = 24,
    NAMED_THREADS = 4,
    REGISTERS_PER_LINE = 4
};

void evidence_line(GString *out, int indent, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    g_autoptr(GString) spaced = g_string_new(text);

    g_string_replace(spaced, "\t", "    ", 0);
    g_autofree char *safe = text_printable(spaced->str);

    g_string_append_printf(out, "%*s", *g_strchomp(safe) ? indent : 0, "");
    defuse_append(out, safe, DEFUSE_PLAIN);
    g_string_append_c(out, '\n');
}

void evidence_block(GString *out, int indent, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);

    for (GStrv line = lines; *line && (**line || line[1]); line++)
        evidence_line(out, indent, "%s", g_strchomp(*line));
}

char *evidence_frame_name(const Json *frame)
{
    const char *function = json_get_text(frame, "function");
    const char *module = json_get_text(frame, "module"), *offset = json_get_text(frame, "offset");

    if (json_get_bool(frame, "signal"))
        return g_strdup("<signal handler called>");
    if (!function && module)
        return g_strdup_printf("%s+%s", module, offset ? offset : "?");
    return g_strdup(function ? function : json_get_text_or_empty(frame, "address"));
}

char *evidence_frame_place(const Json *frame)
{
    const char *file = json_get_text(frame, "file");
    const char *module = json_get_text(frame, "function") ? json_get_text(frame, "module") : NULL;
    g_autofree char *place =
        file ? g_strdup_printf("%s:%" PRId64, file, json_get_integer(frame, "line"))
             : g_strdup(module ? module : "");
    const char *remark = json_get_bool(frame, "inlined")     ? "(inlined)"
                         : json_get_bool(frame, "generated") ? "(generated code)"
                                                             : NULL;

    return g_strchug(g_strjoin("  ", place, remark, NULL));
}

void evidence_write_elision(const Json *frame, int indent, GString *out)
{
    if (json_get(frame, "cycle_repeats"))
        evidence_line(out, indent, "... the last %" PRId64 " frame%s, %" PRId64 " times in all",
                      json_get_integer(frame, "cycle_frames"),
                      text_plural((uint64_t)json_get_integer(frame, "cycle_frames")),
                      json_get_integer(frame, "cycle_repeats"));
    if (json_get(frame, "omitted_after"))
        evidence_line(out, indent, "... %" PRId64 " more frames",
                      json_get_integer(frame, "omitted_after"));
}

static void write_frame(const Json *frame, size_t number, GString *out)
{
    g_autofree char *name = evidence_frame_name(frame), *place = evidence_frame_place(frame);

    evidence_line(out, 4, "#%-2zu %s  %s", number, name, place);
    evidence_write_elision(frame, 8, out);
}

static char *frames_text(const Json *frames, bool is_brief)
{
    const size_t count = json_length(frames);
    GString *text = g_string_new(NULL);

    for (size_t i = 0; i < count; i++) {
        if (is_brief && i == BRIEF_FRAMES && count > BRIEF_FRAMES + 4) {
            evidence_line(text, 8, "... %zu more frames", count - i);
            break;
        }
        write_frame(json_at(frames, i), i, text);
    }
    return g_string_free(text, FALSE);
}

void evidence_write_thread_heading(const Json *thread, GString *out)
{
    const char *state = json_get_text_or_empty(thread, "state"),
               *waits = json_get_text(thread, "waits");
    const char *call = json_get_text(thread, "syscall");

    if (strcmp(state, "kernel") == 0) {
        evidence_line(out, 2, "%s", json_get_text_or_empty(thread, "name"));
        return;
    }
    evidence_line(out, 2, "thread %" PRId64 " (%s) of process %" PRId64 ": %s%s%s%s%s",
                  json_get_integer(thread, "tid"), json_get_text_or_empty(thread, "name"),
                  json_get_integer(thread, "pid"), state, call ? " in " : "", call ? call : "",
                  waits ? ", waits " : "", waits ? waits : "");
}

GPtrArray *evidence_group_threads(const Json *threads)
{
    g_autoptr(GHashTable) by_stack = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

    for (size_t i = 0; i < json_length(threads); i++) {
        g_autofree char *stack = frames_text(json_get(json_at(threads, i), "frames"), false);
        GPtrArray *group = g_hash_table_lookup(by_stack, stack);

        if (!group) {
            g_hash_table_insert(by_stack, g_steal_pointer(&stack), group = g_ptr_array_new());
            g_ptr_array_add(groups, group);
        }
        g_ptr_array_add(group, json_at(threads, i));
    }
    return groups;
}

void evidence_write_threads(const Json *threads, bool is_brief, GString *out)
{
    g_autoptr(GPtrArray) groups = evidence_group_threads(threads);

    for (guint i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        g_autofree char *stack = frames_text(json_get(group->pdata[0], "frames"), is_brief);

        g_string_append_c(out, '\n');
        if (is_brief && i == BRIEF_GROUPS) {
            evidence_line(out, 2, "... and %u more stacks", groups->len - i);
            break;
        }
        for (guint j = 0; j < group->len && (j < NAMED_THREADS || !is_brief); j++)
            evidence_write_thread_heading(group->pdata[j], out);
        if (is_brief && group->len > NAMED_THREADS)
            evidence_line(out, 2, "and %u more threads with the same stack",
                          group->len - NAMED_THREADS);
        g_string_append(out, stack);
    }
}

/* With a total, each row has its share of the samples; without, the marked row has an arrow. */
static void write_rows(const Json *rows, int64_t total, GString *out)
{
    if (json_length(rows) > 0)
        g_string_append_c(out, '\n');
    for (size_t i = 0; i < json_length(rows); i++) {
        const Json *row = json_at(rows, i);
        const int64_t samples = json_get_integer(row, "samples");
        g_autofree char *mark =
            !samples    ? g_strdup("")
            : total > 0 ? g_strdup_printf("%.0f%%", 100.0 * (double)samples / (double)total)
                        : g_strdup("=>");

        if (json_get(row, "line"))
            evidence_line(out, 2, "%4s %5" PRId64 " | %s", mark, json_get_integer(row, "line"),
                          json_get_text_or_empty(row, "text"));
        else
            evidence_line(out, 2, "%4s  %s  %s", mark, json_get_text_or_empty(row, "address"),
                          json_get_text_or_empty(row, "text"));
    }
}

void evidence_write_registers(Json *registers, GString *out)
{
    g_autoptr(GString) line = g_string_new(NULL);
    unsigned count = 0;

    if (!json_object_is_type(registers, json_type_object))
        return;
    g_string_append_c(out, '\n');
    json_object_object_foreach(registers, name, value)
    {
        g_string_append_printf(line, "%7s %-18s%s", name, json_object_get_string(value),
                               ++count % REGISTERS_PER_LINE ? "" : "\n");
    }
    evidence_block(out, 2, line->str);
}

void evidence_write(const Json *diagnosis, bool is_brief, GString *out)
{
    const Json *spin = json_get(diagnosis, "spin"), *crash = json_get(diagnosis, "crash");
    const Json *notes = json_get(diagnosis, "notes");

    for (size_t i = 0; i < json_length(notes); i++)
        evidence_line(out, 2, "%s", json_text_at(notes, i));

    if (json_get_text(diagnosis, "earlier_crash"))
        evidence_line(out, 2, "Earlier: %s", json_get_text(diagnosis, "earlier_crash"));
    write_rows(json_get(spin ? spin : crash, "source"),
               json_get_integer(spin, "samples_in_culprit"), out);
    write_rows(json_get(spin ? spin : crash, "disassembly"),
               json_get_integer(spin, "samples_in_culprit"), out);
    evidence_write_threads(json_get(diagnosis, "threads"), is_brief, out);
    evidence_write_registers(json_get(crash, "registers"), out);
}

char *evidence_gdb_command(const Json *diagnosis, const char *directory)
{
    const char *relative = json_get_text(diagnosis, "core_program");

    if (!relative)
        return NULL;
    g_autofree char *sysroot = g_strconcat("set sysroot ", directory, "/sysroot", NULL);
    g_autofree char *program = g_build_filename(directory, relative, NULL);
    g_autofree char *core = g_build_filename(directory, "core", NULL);
    g_autofree char *sources = g_build_filename(directory, "sysroot/sources", NULL);
    /* A replay keeps the bundle's sources there. */
    const char *source_option = g_file_test(sources, G_FILE_TEST_IS_DIR) ? "-d" : NULL;

    return text_shell_command((const char *const[]){"gdb-multiarch", "-q", "-iex", sysroot, program,
                                                    core, source_option, sources, NULL});
}
