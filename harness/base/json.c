#include "base/json.h"

#include <string.h>

Json *json_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

    return valid ? json_object_new_string(valid) : NULL;
}

Json *json_set(Json *object, const char *key, Json *value)
{
    json_object_object_add(object, key, value);
    return value;
}

Json *json_append(Json *array, Json *value)
{
    json_object_array_add(array, value);
    return value;
}

void json_set_text(Json *object, const char *key, const char *text)
{
    json_set(object, key, json_text(text));
}

void json_set_format(Json *object, const char *key, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    json_set_text(object, key, text);
}

void json_set_integer(Json *object, const char *key, int64_t value)
{
    json_set(object, key, json_object_new_int64(value));
}

void json_set_bool(Json *object, const char *key, bool value)
{
    json_set(object, key, json_object_new_boolean(value));
}

void json_set_number(Json *object, const char *key, double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];

    g_ascii_formatd(digits, sizeof digits, "%.3f", value);
    json_set(object, key, json_object_new_double_s(value, digits));
}

Json *json_get(const Json *object, const char *key)
{
    return json_object_object_get(object, key);
}

static const char *text_of(Json *value)
{
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

const char *json_get_text(const Json *object, const char *key)
{
    return text_of(json_get(object, key));
}

const char *json_get_text_or_empty(const Json *object, const char *key)
{
    const char *text = json_get_text(object, key);

    return text ? text : "";
}

int64_t json_get_integer(const Json *object, const char *key)
{
    return json_object_get_int64(json_get(object, key));
}

double json_get_number(const Json *object, const char *key)
{
    return json_object_get_double(json_get(object, key));
}

bool json_get_bool(const Json *object, const char *key)
{
    return json_object_get_boolean(json_get(object, key));
}

bool json_has_text(const Json *object, const char *key, const char *text)
{
    return g_strcmp0(json_get_text(object, key), text) == 0;
}

size_t json_length(const Json *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

Json *json_at(const Json *array, size_t index)
{
    return index < json_length(array) ? json_object_array_get_idx(array, index) : NULL;
}

const char *json_text_at(const Json *array, size_t index)
{
    const char *text = text_of(json_at(array, index));

    return text ? text : "";
}

const char *json_line(Json *value)
{
    return json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
}

const char *json_pretty(Json *value)
{
    return json_object_to_json_string_ext(value, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                                                     JSON_C_TO_STRING_NOSLASHESCAPE);
}

Json *json_load(const char *path, GError **error)
{
    g_autofree char *content = NULL;
    enum json_tokener_error problem;

    if (!g_file_get_contents(path, &content, NULL, NULL)) {
        fail_errno(error, ERROR_USAGE, "read %s", path);
        return NULL;
    }
    Json *value = json_tokener_parse_verbose(content, &problem);

    if (!value)
        fail(error, ERROR_USAGE, "%s is damaged: %s", path, json_tokener_error_desc(problem));
    return value;
}
