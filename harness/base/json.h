/* Short forms for json-c. Getters take a missing object, key or type as empty. */
#pragma once

#include "base/error.h"

#include <json.h>
#include <stdint.h>

typedef json_object Json;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Json, json_object_put)

/* Text of any encoding becomes valid UTF-8; NULL becomes null. */
Json *json_text(const char *text);

/* These take over `value`, and return it. */
Json *json_set(Json *object, const char *key, Json *value);
Json *json_append(Json *array, Json *value);

void json_set_text(Json *object, const char *key, const char *text);
void json_set_format(Json *object, const char *key, const char *format, ...) G_GNUC_PRINTF(3, 4);
void json_set_integer(Json *object, const char *key, int64_t value);
void json_set_bool(Json *object, const char *key, bool value);

/* Written with three decimals. */
void json_set_number(Json *object, const char *key, double value);

Json *json_get(const Json *object, const char *key);

/* NULL if there is none; json_get_text_or_empty() gives "" then. */
const char *json_get_text(const Json *object, const char *key);
const char *json_get_text_or_empty(const Json *object, const char *key);
int64_t json_get_integer(const Json *object, const char *key);
double json_get_number(const Json *object, const char *key);
bool json_get_bool(const Json *object, const char *key);
bool json_has_text(const Json *object, const char *key, const char *text);

size_t json_length(const Json *array);
Json *json_at(const Json *array, size_t index);
const char *json_text_at(const Json *array, size_t index);

/* The object owns the text. */
const char *json_line(Json *value);
const char *json_pretty(Json *value);

Json *json_load(const char *path, GError **error);
