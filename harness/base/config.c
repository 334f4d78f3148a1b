#include "base/config.h"

#include "base/files.h"
#include "base/text.h"

#include <string.h>
#include <sys/stat.h>

enum {
    MAX_FILE_SIZE = 16 << 20,
    MAX_NESTING = 64
};

static const char *text_of(const ConfigNode *node)
{
    return (const char *)node->data.scalar.value;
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
                parser->error == YAML_READER_ERROR ? "; save the file as UTF-8"
                : strchr(content, '\t')            ? " (YAML is indented with spaces, not tabs)"
                                                   : "");
}

/* libyaml takes quadratic time over nested brackets, so look before it builds the document. */
static bool check_shape(const Config *config, const char *content, size_t length, GError **error)
{
    yaml_parser_t parser;
    yaml_event_type_t type = YAML_NO_EVENT;
    int depth = 0, documents = 0;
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
        if (depth > MAX_NESTING || (depth > 0 && documents > 1))
            is_fine =
                fail(error, ERROR_USAGE, "%s:%zu: %s", config->path, event.start_mark.line + 1,
                     documents > 1 ? "a second document, after '---'" : "nested too deeply");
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

ConfigNode *config_root(Config *config)
{
    return yaml_document_get_root_node(&config->document);
}

char *config_place(const Config *config, const ConfigNode *node)
{
    return g_strdup_printf("%s:%zu", config->path, node ? node->start_mark.line + 1 : 1);
}

bool config_fail(const Config *config, const ConfigNode *node, GError **error, const char *format,
                 ...)
{
    g_autofree char *place = config_place(config, node);
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    return fail(error, ERROR_USAGE, "%s: %s", place, text);
}

/* Gives an error the node's place, unless it has that of an inner node. Returns false. */
static bool locate(const Config *config, const ConfigNode *node, const char *key, GError **error)
{
    g_autofree char *place = config_place(config, node);
    g_autofree char *in_file = g_strconcat(config->path, ":", NULL);

    if (error && *error && !g_str_has_prefix((*error)->message, in_file))
        g_prefix_error(error, "%s: %s: ", place, key);
    return false;
}

static bool is_empty(const ConfigNode *node)
{
    static const char *const nulls[] = {"", "~", "null", NULL};

    return !node || (node->type == YAML_SCALAR_NODE && g_strv_contains(nulls, text_of(node)));
}

bool config_each_pair(Config *config, ConfigNode *node, ConfigPairFunc visit, void *data,
                      GError **error)
{
    if (is_empty(node))
        return true;
    if (node->type != YAML_MAPPING_NODE)
        return config_fail(config, node, error, "expected 'key: value' lines here%s",
                           node->type == YAML_SCALAR_NODE && strstr(text_of(node), "\u00a0")
                               ? "; this has a no-break space"
                               : "");
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        ConfigNode *key = yaml_document_get_node(&config->document, pair->key);
        ConfigNode *value = yaml_document_get_node(&config->document, pair->value);

        if (key->type != YAML_SCALAR_NODE)
            return config_fail(config, key, error, "a key must be a single value");
        const ConfigNode *first = g_hash_table_lookup(seen, text_of(key));

        if (first)
            return config_fail(config, key, error, "repeated key '%s', first on line %zu",
                               text_of(key), first->start_mark.line + 1);
        g_hash_table_insert(seen, key->data.scalar.value, key);
        if (!visit(config, key, value, data, error))
            return locate(config, key, text_of(key), error);
    }
    return true;
}

typedef struct {
    const ConfigKey *keys;
    void *object;
} KeyTable;

static bool read_key(Config *config, ConfigNode *key, ConfigNode *value, void *data, GError **error)
{
    const KeyTable *table = data;
    size_t count = 0;

    for (; table->keys[count].name; count++) {
        const ConfigKey *known = &table->keys[count];

        if (strcmp(known->name, text_of(key)) == 0)
            return known->read(config, value, (char *)table->object + known->offset, error);
    }
    g_autofree const char **names = g_new0(const char *, count + 1);

    for (size_t i = 0; i < count; i++)
        names[i] = table->keys[i].name;
    g_autofree char *suggestion = text_suggest(text_of(key), names);

    return config_fail(config, key, error, "unknown key '%s'%s", text_of(key), suggestion);
}

bool config_read_keys(Config *config, ConfigNode *node, const ConfigKey *keys, void *object,
                      GError **error)
{
    return config_each_pair(config, node, read_key, &(KeyTable){keys, object}, error);
}

bool config_each_item(Config *config, ConfigNode *node, ConfigReader visit, void *data,
                      GError **error)
{
    if (is_empty(node))
        return true;
    if (node->type != YAML_SEQUENCE_NODE)
        return visit(config, node, data, error);
    for (const yaml_node_item_t *item = node->data.sequence.items.start;
         item < node->data.sequence.items.top; item++)
        if (!visit(config, yaml_document_get_node(&config->document, *item), data, error))
            return false;
    return true;
}

ConfigNode *config_find(Config *config, ConfigNode *node, const char *key)
{
    if (!node || node->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const ConfigNode *name = yaml_document_get_node(&config->document, pair->key);

        if (name->type == YAML_SCALAR_NODE && strcmp(text_of(name), key) == 0)
            return yaml_document_get_node(&config->document, pair->value);
    }
    return NULL;
}

const char *config_text(const ConfigNode *node, GError **error)
{
    if (node->type == YAML_SCALAR_NODE)
        return text_of(node);
    fail(error, ERROR_USAGE, "expected a single value, not a %s",
         node->type == YAML_SEQUENCE_NODE ? "list" : "mapping");
    return NULL;
}
