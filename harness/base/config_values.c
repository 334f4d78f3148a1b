/* The readers of single values that base/config.h declares. */
#include "base/config.h"

#include "base/text.h"

#include <string.h>

bool config_string(Config *config, ConfigNode *node, void *field, GError **error)
{
    const char *text = config_text(node, error);
    char **string = field;

    (void)config;
    if (!text)
        return false;
    if (config_is_empty(node))
        return fail(error, ERROR_USAGE, "the value is missing");
    g_free(*string);
    *string = g_strdup(text);
    return true;
}

static bool add_string(Config *config, ConfigNode *node, void *builder, GError **error)
{
    const char *text = config_text(node, error);

    (void)config;
    if (text)
        g_strv_builder_add(builder, text);
    return text != NULL;
}

bool config_strings(Config *config, ConfigNode *node, void *field, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    GStrv *strings = field;

    if (!config_each_item(config, node, add_string, builder, error))
        return false;
    g_strfreev(*strings);
    *strings = g_strv_builder_end(builder);
    return true;
}

bool config_words(Config *config, ConfigNode *node, void *field, GError **error)
{
    const char *line = config_text(node, NULL);
    GStrv *words = field;

    if (!line || config_is_empty(node))
        return config_strings(config, node, field, error);
    if (strstr(line, "\u00a0"))
        return fail(error, ERROR_USAGE, "'%s' has a no-break space; if that is meant, write a list",
                    line);
    g_clear_pointer(words, g_strfreev);
    return g_shell_parse_argv(line, NULL, words, NULL) ||
           fail(error, ERROR_USAGE, "'%s' has an open quote", line);
}

/* Words that commas may separate too. */
bool config_names(Config *config, ConfigNode *node, void *field, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    GStrv *names = field;

    if (!config_strings(config, node, field, error))
        return false;
    g_autofree char *all = g_strjoinv(" ", *names);
    g_auto(GStrv) parts = g_strsplit_set(all, ", \t\n", 0);

    for (GStrv part = parts; *part; part++)
        if (**part)
            g_strv_builder_add(builder, *part);
    g_strfreev(*names);
    *names = g_strv_builder_end(builder);
    return true;
}

bool config_reason(Config *config, ConfigNode *node, void *field, GError **error)
{
    static const char *const denials[] = {"false", "no",    "n",    "off", "0",
                                          "none",  "never", "null", "~",   NULL};
    const char *text = config_text(node, NULL);

    if (!text || !text_parse_choice(text, denials, &(unsigned){0}, NULL))
        return config_string(config, node, field, error);
    g_clear_pointer((char **)field, g_free);
    return true;
}

bool config_choice(const ConfigNode *node, const char *const *names, unsigned *index,
                   GError **error)
{
    const char *text = config_text(node, error);

    return text && text_parse_choice(text, names, index, error);
}

bool config_bool(Config *config, ConfigNode *node, void *field, GError **error)
{
    static const char *const names[] = {"true", "false", "yes", "no", "on", "off", NULL};
    unsigned index;

    (void)config;
    if (!config_choice(node, names, &index, error))
        return false;
    *(bool *)field = index % 2 == 0;
    return true;
}

bool config_count(Config *config, ConfigNode *node, void *field, GError **error)
{
    const char *text = config_text(node, error);

    (void)config;
    return text && text_parse_count(text, 1, 1U << 30, field, error);
}

bool config_seconds(Config *config, ConfigNode *node, void *field, GError **error)
{
    const char *text = config_text(node, error);

    (void)config;
    return text && text_parse_seconds(text, field, error);
}

bool config_megabytes(Config *config, ConfigNode *node, void *field, GError **error)
{
    const char *text = config_text(node, error);

    (void)config;
    return text && text_parse_megabytes(text, field, error);
}

bool config_skip(Config *config, ConfigNode *node, void *field, GError **error)
{
    (void)config, (void)node, (void)field, (void)error;
    return true;
}

bool config_either(const ConfigNode *node, const char *no, const char *yes, bool *is_yes,
                   GError **error)
{
    unsigned index = 0;
    const bool is_valid = config_choice(node, (const char *const[]){no, yes, NULL}, &index, error);

    *is_yes = index == 1;
    return is_valid;
}
