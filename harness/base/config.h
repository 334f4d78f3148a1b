/* Reads YAML files into structures, by tables of keys. Every error names the file and the line. */
#pragma once

#include "base/error.h"

#include <yaml.h>

typedef struct {
    char *path;
    yaml_document_t document;
} Config;

typedef yaml_node_t ConfigNode;

/* Reads `node` into `field`. Its errors need no place: the caller adds the node's. */
typedef bool (*ConfigReader)(Config *config, ConfigNode *node, void *field, GError **error);

/* A table of these ends with a NULL name. */
typedef struct {
    const char *name;
    ConfigReader read;
    size_t offset;
} ConfigKey;

Config *config_load(const char *path, GError **error);
void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)

/* NULL for a file without content. */
ConfigNode *config_root(Config *config);

/* "FILE:LINE" */
char *config_place(const Config *config, const ConfigNode *node);

bool config_fail(const Config *config, const ConfigNode *node, GError **error, const char *format,
                 ...) G_GNUC_PRINTF(4, 5);

/* Refuses keys that the table lacks, and repeated ones. NULL and an empty value have no keys. */
bool config_read_keys(Config *config, ConfigNode *node, const ConfigKey *keys, void *object,
                      GError **error);

/* For mappings whose keys the user chooses. Refuses repeated ones. */
typedef bool (*ConfigPairFunc)(Config *config, ConfigNode *key, ConfigNode *value, void *data,
                               GError **error);
bool config_each_pair(Config *config, ConfigNode *node, ConfigPairFunc visit, void *data,
                      GError **error);

/* A single value counts as a list of one. */
bool config_each_item(Config *config, ConfigNode *node, ConfigReader visit, void *data,
                      GError **error);

/* The value of a key in a mapping, or NULL. */
ConfigNode *config_find(Config *config, ConfigNode *node, const char *key);

/* Whether there is no node, or it says nothing: '', ~ or null. */
bool config_is_empty(const ConfigNode *node);

/* The node's text; NULL, with an error, if it is a list or a mapping. */
const char *config_text(const ConfigNode *node, GError **error);

/* Readers, and the types of their fields. Each replaces what the field held. */
bool config_string(Config *config, ConfigNode *node, void *field, GError **error);    /* char * */
bool config_strings(Config *config, ConfigNode *node, void *field, GError **error);   /* GStrv */
bool config_words(Config *config, ConfigNode *node, void *field, GError **error);     /* GStrv */
bool config_names(Config *config, ConfigNode *node, void *field, GError **error);     /* GStrv */
bool config_bool(Config *config, ConfigNode *node, void *field, GError **error);      /* bool */
bool config_count(Config *config, ConfigNode *node, void *field, GError **error);     /* unsigned */
bool config_seconds(Config *config, ConfigNode *node, void *field, GError **error);   /* double */
bool config_megabytes(Config *config, ConfigNode *node, void *field, GError **error); /* unsigned */

/* char *: a reason for something, or NULL where the value says no. */
bool config_reason(Config *config, ConfigNode *node, void *field, GError **error);

/* For a key that its owner reads with config_find(). */
bool config_skip(Config *config, ConfigNode *node, void *field, GError **error);

bool config_choice(const ConfigNode *node, const char *const *names, unsigned *index,
                   GError **error);
bool config_either(const ConfigNode *node, const char *no, const char *yes, bool *is_yes,
                   GError **error);
