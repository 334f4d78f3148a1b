#include "diagnose/listing.h"

#include "base/files.h"
#include "base/process.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    MAX_CODE = 256 << 10,
    NEARBY = 256,
    MAX_SOURCE = 32 << 20,
    MAX_LINE_LENGTH = 200
};

/* Raw bytes serve files, generated code and the kernel alike. */
static GString *run_objdump(const Space *space, const Target *target, uint64_t start, size_t size)
{
    g_autofree uint8_t *code = g_malloc(size);
    g_auto(Descriptor) file = memfd_create("code", MFD_CLOEXEC);

    if (!space_read(space, start, code, size) || !files_write_all(file, code, size))
        return NULL;
    g_autofree char *objdump = target_tool(target, "objdump");
    g_autofree char *base = g_strdup_printf("--adjust-vma=0x%" PRIx64, start);
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), file);

    return process_output((const char *const[]){objdump, "-D", "-z", "-b", "binary", "-m",
                                                space->arch->objdump_machine,
                                                space->is_big_endian ? "-EB" : "-EL",
                                                "--no-show-raw-insn", base, path, NULL},
                          NULL);
}

static void instruction_clear(void *instruction)
{
    g_free(((Instruction *)instruction)->text);
}

typedef struct {
    const Space *space;
    uint64_t start, end;
    GRegex *row, *last_address, *call, *indirect_jump, *spaces;
} Parser;

static void parse_row(const Parser *parser, const char *line, GArray *instructions)
{
    g_autoptr(GMatchInfo) row = NULL;
    g_autoptr(GMatchInfo) operand = NULL;

    if (!g_regex_match(parser->row, line, 0, &row))
        return;
    g_auto(GStrv) fields = g_match_info_fetch_all(row);
    g_autofree char *text = g_regex_replace_literal(parser->spaces, fields[2], -1, 0, " ", 0, NULL);
    Instruction instruction = {
        .address = g_ascii_strtoull(fields[1], NULL, 16),
        .is_indirect_jump = g_regex_match(parser->indirect_jump, text, 0, NULL),
    };
    g_autofree char *name = NULL;

    if (g_regex_match(parser->last_address, text, 0, &operand)) {
        g_autofree char *digits = g_match_info_fetch(operand, 1);
        const uint64_t address = g_ascii_strtoull(digits, NULL, 16);

        if (address >= parser->start && address < parser->end &&
            !g_regex_match(parser->call, text, 0, NULL))
            instruction.jump_target = address;
        else if (space_function(parser->space, address).name)
            name = space_name_address(parser->space, address);
    }
    instruction.text = name ? g_strdup_printf("%s <%s>", text, name) : g_steal_pointer(&text);
    g_array_append_val(instructions, instruction);
}

GArray *listing_disassemble(const Space *space, const Target *target, uint64_t start, uint64_t end)
{
    GArray *instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));
    g_autoptr(GString) output = end > start && end - start <= MAX_CODE
                                    ? run_objdump(space, target, start, end - start)
                                    : NULL;
    g_autoptr(GRegex) row = g_regex_new("^ *([0-9a-f]+):\\t(.*\\S)", 0, 0, NULL);
    g_autoptr(GRegex) last_address = g_regex_new("[ ,]0x([0-9a-f]+)$", 0, 0, NULL);
    g_autoptr(GRegex) call = g_regex_new(space->arch->call_pattern, 0, 0, NULL);
    g_autoptr(GRegex) indirect_jump = g_regex_new(space->arch->indirect_jump_pattern, 0, 0, NULL);
    g_autoptr(GRegex) spaces = g_regex_new("\\s+", 0, 0, NULL);
    const Parser parser = {space, start, end, row, last_address, call, indirect_jump, spaces};

    g_array_set_clear_func(instructions, instruction_clear);
    for (char *rest = output ? output->str : NULL, *line; (line = strsep(&rest, "\n"));)
        parse_row(&parser, line, instructions);
    return instructions;
}

GArray *listing_around(const Space *space, const Target *target, uint64_t address)
{
    const Symbol function = space_function(space, address);
    const Mapping *mapping = space_mapping(space, address);
    const uint64_t limit = mapping ? mapping->end : address;

    if (function.name && function.size <= MAX_CODE)
        return listing_disassemble(space, target, function.start,
                                   MIN(function.start + function.size, limit));
    /* Only instructions of one size can be found by going backward. */
    const bool can_go_back = mapping && space->arch->has_fixed_size_instructions;
    const uint64_t start =
        can_go_back ? (address - MIN(NEARBY, address - mapping->start)) & ~UINT64_C(3) : address;

    return listing_disassemble(space, target, start, MIN(address + NEARBY, limit));
}

int listing_find(const GArray *instructions, uint64_t address)
{
    const uint64_t longest_instruction = 16;

    for (guint i = instructions->len; i-- > 0;) {
        const uint64_t start = g_array_index(instructions, Instruction, i).address;

        if (start <= address)
            return address - start < longest_instruction ? (int)i : -1;
    }
    return -1;
}

Json *listing_instructions_to_json(const GArray *instructions, guint first, guint last,
                                   const GArray *addresses)
{
    g_autofree unsigned *samples = g_new0(unsigned, instructions->len + 1);
    Json *rows = json_object_new_array();

    for (guint i = 0; i < addresses->len; i++)
        samples[listing_find(instructions, g_array_index(addresses, uint64_t, i)) + 1]++;
    for (guint i = first; i <= last && i < instructions->len; i++) {
        const Instruction *instruction = &g_array_index(instructions, Instruction, i);
        Json *row = json_append(rows, json_object_new_object());

        json_set_format(row, "address", "0x%" PRIx64, instruction->address);
        json_set_text(row, "text", instruction->text);
        json_set_integer(row, "samples", samples[i + 1]);
    }
    return rows;
}

Json *listing_source_to_json(const char *path, unsigned first, unsigned last, const GArray *lines)
{
    Json *rows = json_object_new_array();
    g_autofree char *content = NULL;
    struct stat status;

    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size > MAX_SOURCE || !g_file_get_contents(path, &content, NULL, NULL))
        return rows;
    char *rest = content;

    for (unsigned number = 1; number <= last && rest && *rest; number++) {
        char *line = strsep(&rest, "\n");
        unsigned samples = 0;

        if (number < first)
            continue;
        Json *row = json_append(rows, json_object_new_object());

        for (guint i = 0; i < lines->len; i++)
            samples += g_array_index(lines, unsigned, i) == number;
        json_set_integer(row, "line", number);
        json_set_format(row, "text", "%.*s", MAX_LINE_LENGTH, g_strchomp(line));
        json_set_integer(row, "samples", samples);
    }
    return rows;
}
