/* From a file to its YAML document, as base/config.h declares it. */
#include "base/config.h"

#include "base/files.h"

#include <string.h>
#include <sys/stat.h>

/* libyaml takes about 200 bytes for each key and value. */
enum {
    MAX_FILE_SIZE = 16 << 20,
    MAX_NODES = 500 * 1000,
    MAX_NESTING = 64
};

static const char *likely_cause(const yaml_parser_t *parser, const char *content)
{
    if (parser->error == YAML_READER_ERROR)
        return "; save the file as UTF-8";
    if (strstr(parser->problem, "alias") || (parser->context && strstr(parser->context, "alias")))
        return "; a glob that starts with '*' needs quotes";
    if (g_str_has_prefix(content, "```"))
        return "; remove Markdown's ``` lines";
    if (strchr(content, '\t'))
        return " (YAML is indented with spaces, not tabs)";
    return strstr(content, "\u00a0") ? "; the file has a no-break space" : "";
}

static bool fail_to_parse(const Config *config, const yaml_parser_t *parser, const char *content,
                          GError **error)
{
    size_t line = parser->problem_mark.line + 1;

    if (parser->error == YAML_READER_ERROR) { /* it has an offset and no line */
        line = 1;
        for (size_t i = 0; i < parser->problem_offset; i++)
            line += content[i] == '\n';
    }
    return fail(error, ERROR_USAGE, "%s:%zu: %s%s%s%s", config->path, line, parser->problem,
                parser->context ? " " : "", parser->context ? parser->context : "",
                likely_cause(parser, content));
}

/* As in `command: ! grep x`, which would otherwise lose its '!' and mean the opposite. */
static bool has_own_tag(const yaml_event_t *event)
{
    return event->type == YAML_SCALAR_EVENT && event->data.scalar.tag &&
           event->data.scalar.tag[0] == '!';
}

/* libyaml takes quadratic time over nested brackets, so look before it builds the document. */
static bool check_shape(const Config *config, const char *content, size_t length, GError **error)
{
    yaml_parser_t parser;
    yaml_event_type_t type = YAML_NO_EVENT;
    int depth = 0, documents = 0, nodes = 0;
    bool is_fine = true;

    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)content, length);
    while (is_fine && type != YAML_STREAM_END_EVENT) {
        yaml_event_t event;

        if (!yaml_parser_parse(&parser, &event)) {
            is_fine = fail_to_parse(config, &parser, content, error);
            break;
        }
        type = event.type;
        documents += type == YAML_DOCUMENT_START_EVENT;
        depth += type == YAML_SEQUENCE_START_EVENT || type == YAML_MAPPING_START_EVENT;
        nodes += type != YAML_SEQUENCE_END_EVENT && type != YAML_MAPPING_END_EVENT;
        const size_t line = event.start_mark.line + 1;

        if (depth > 0 && documents > 1)
            is_fine = fail(error, ERROR_USAGE, "%s:%zu: a second document, after '---'",
                           config->path, line);
        else if (depth > MAX_NESTING)
            is_fine = fail(error, ERROR_USAGE, "%s:%zu: nested more than %d deep", config->path,
                           line, MAX_NESTING);
        else if (nodes > MAX_NODES)
            is_fine = fail(error, ERROR_USAGE, "%s has more than %d keys and values", config->path,
                           MAX_NODES);
        else if (has_own_tag(&event))
            is_fine = fail(error, ERROR_USAGE, "%s:%zu: a value that starts with '!' needs quotes",
                           config->path, line);
        depth -= type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return is_fine;
}

Config *config_load(const char *path, GError **error)
{
    g_autoptr(Config) config = g_new0(Config, 1);
    g_autofree char *content = NULL;
    struct stat status;
    yaml_parser_t parser;
    gsize length;

    config->path = files_shorten(path);
    if (stat(path, &status) == 0 && status.st_size > MAX_FILE_SIZE) {
        fail(error, ERROR_USAGE, "%s is larger than %d MB", config->path, MAX_FILE_SIZE >> 20);
        return NULL;
    }
    if (!g_file_get_contents(path, &content, &length, NULL)) {
        fail_errno(error, ERROR_USAGE, "read %s", config->path);
        return NULL;
    }
    if (!check_shape(config, content, length, error))
        return NULL;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)content, length);
    const bool loaded = yaml_parser_load(&parser, &config->document) ||
                        fail_to_parse(config, &parser, content, error);

    yaml_parser_delete(&parser);
    return loaded ? g_steal_pointer(&config) : NULL;
}

void config_free(Config *config)
{
    yaml_document_delete(&config->document);
    g_free(config->path);
    g_free(config);
}
