#include "base/config.h"

#include "base/text.h"

#include <string.h>

static const char *text_of(const ConfigNode *node)
{
    return (const char *)node->data.scalar.value;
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

bool config_is_empty(const ConfigNode *node)
{
    static const char *const nulls[] = {"~", "null", "Null", "NULL", NULL};

    if (!node || node->type != YAML_SCALAR_NODE)
        return !node;
    return !*text_of(node) || (node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                               g_strv_contains(nulls, text_of(node)));
}

/* NULL if there is nothing wrong with it. */
static const char *fault_of_key(const ConfigNode *key)
{
    if (key->type != YAML_SCALAR_NODE)
        return "a key must be a single value";
    if (g_str_has_prefix(text_of(key), "\u00a0"))
        return "this line is indented with a no-break space";
    return strcmp(text_of(key), "<<") == 0
               ? "merging with '<<' is not supported; 'defaults', globs and 'extends' share keys"
               : NULL;
}

bool config_each_pair(Config *config, ConfigNode *node, ConfigPairFunc visit, void *data,
                      GError **error)
{
    if (config_is_empty(node))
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

        if (fault_of_key(key))
            return config_fail(config, key, error, "%s", fault_of_key(key));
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
    if (config_is_empty(node))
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
