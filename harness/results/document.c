#include "results/document.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void release(void *value)
{
    json_object_put(value);
}

Pool *pool_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release);
}

/* json-c keeps a value's text for as long as the value, so this is given to a short-lived list. */
static char *text_of(Json *value)
{
    g_autoptr(Json) holder = json_object_new_array_ext(1);

    json_append(holder, json_object_get(value));
    const char *text = json_line(holder);

    return g_strndup(text + 1, strlen(text) - 2);
}

Json *pool_share(Pool *pool, Json *value)
{
    g_autofree char *text = text_of(value);
    Json *known = g_hash_table_lookup(pool, text);

    if (!known && value)
        g_hash_table_insert(pool, g_steal_pointer(&text), json_object_get(known = value));
    return json_object_get(known);
}

static bool is_packed(Json *value)
{
    return json_object_is_type(value, json_type_string) && json_object_get_userdata(value);
}

static void release_text(Json *value, void *text)
{
    (void)value;
    g_free(text);
}

/* As objects, evidence takes ten times the memory of its text, and few reports look at all
 * of it. */
static void pack_evidence(const Json *attempt)
{
    static const char *const bulky[] = {"threads", "spin", "cycle", "crash"};
    Json *diagnosis = json_get(attempt, "diagnosis");

    for (size_t i = 0; i < G_N_ELEMENTS(bulky); i++) {
        Json *value = json_get(diagnosis, bulky[i]);

        if (!value || is_packed(value))
            continue;
        Json *packed = json_object_new_string("");

        json_object_set_serializer(packed, json_object_userdata_to_json_string, text_of(value),
                                   release_text);
        json_set(diagnosis, bulky[i], packed);
    }
}

Json *document_diagnosis(const Json *result)
{
    const Json *stored = json_get(result, "diagnosis");
    struct json_object_iter field;

    if (!json_object_is_type(stored, json_type_object))
        return NULL;
    Json *diagnosis = json_object_new_object();

    json_object_object_foreachC(stored, field)
    {
        json_set(diagnosis, field.key,
                 is_packed(field.val) ? json_tokener_parse(json_object_get_userdata(field.val))
                                      : json_object_get(field.val));
    }
    return diagnosis;
}

Json *pool_compact(Pool *pool, const Json *result)
{
    static const char *const unique[] = {"diagnosis",      "directory", "job",
                                         "other_attempts", "rerun",     NULL};
    Json *compact = json_object_new_object();
    const Json *others = json_get(result, "other_attempts");
    struct json_object_iter field;

    pack_evidence(result);
    for (size_t i = 0; i < json_length(others); i++)
        pack_evidence(json_at(others, i));
    /* A table grows when it is two thirds full. */
    lh_table_resize(json_object_get_object(compact), json_object_object_length(result) * 3 / 2 + 2);
    json_object_object_foreachC(result, field)
    {
        json_object_object_add_ex(compact, g_intern_string(field.key),
                                  g_strv_contains(unique, field.key) ? json_object_get(field.val)
                                                                     : pool_share(pool, field.val),
                                  JSON_C_OBJECT_ADD_CONSTANT_KEY);
    }
    return compact;
}

typedef struct {
    json_tokener *tokener;
    const char *kept, *next, *end;
    Pool *pool;
} Reader;

static bool take(Reader *reader, char wanted)
{
    reader->next += strspn(reader->next, " \t\r\n");
    const bool is_there = *reader->next == wanted;

    reader->next += is_there && wanted;
    return is_there;
}

static bool take_value(Reader *reader, Json **value)
{
    json_tokener_reset(reader->tokener);
    *value = json_tokener_parse_ex(reader->tokener, reader->next,
                                   (int)MIN(reader->end - reader->next, INT_MAX));
    reader->next += json_tokener_get_parse_end(reader->tokener);
    return json_tokener_get_error(reader->tokener) == json_tokener_success;
}

/* Or a large file would be in memory twice: as it was read, and as results. */
static void give_back_pages(Reader *reader)
{
    const uintptr_t page = (uintptr_t)getpagesize();
    const uintptr_t start = ((uintptr_t)reader->kept + page - 1) / page * page;
    const uintptr_t end = (uintptr_t)reader->next / page * page;

    if (end >= start + 256 * page && madvise((void *)start, end - start, MADV_DONTNEED) == 0)
        reader->kept = (const char *)end;
}

static bool take_results(Reader *reader, Json *list)
{
    if (!take(reader, '['))
        return false;
    if (take(reader, ']'))
        return true;
    do {
        g_autoptr(Json) result = NULL;

        if (!take_value(reader, &result) || !json_object_is_type(result, json_type_object))
            return false;
        json_append(list, pool_compact(reader->pool, result));
        give_back_pages(reader);
    } while (take(reader, ','));
    return take(reader, ']');
}

static bool take_field(Reader *reader, Json *document)
{
    g_autoptr(Json) key = NULL;
    Json *value = NULL;

    if (!take_value(reader, &key) || !json_object_is_type(key, json_type_string) ||
        !take(reader, ':'))
        return false;
    if (strcmp(json_object_get_string(key), "results") == 0)
        return take_results(reader, json_set(document, "results", json_object_new_array()));
    const bool is_sound = take_value(reader, &value);

    json_set(document, json_object_get_string(key), value);
    return is_sound;
}

Json *document_read(const char *path, Pool *pool, GError **error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    g_autoptr(Json) document = json_object_new_object();
    g_autofree char *content = NULL;
    size_t size;

    if (!g_file_get_contents(path, &content, &size, NULL)) {
        fail_errno(error, ERROR_USAGE, "read %s", path);
        return NULL;
    }
    Reader reader = {json_tokener_new(), content, content, content + size, pool};

    reader.next += g_str_has_prefix(content, byte_order_mark) ? strlen(byte_order_mark) : 0;
    bool is_sound = take(&reader, '{') && take_field(&reader, document);

    while (is_sound && take(&reader, ','))
        is_sound = take_field(&reader, document);
    json_tokener_free(reader.tokener);
    if (is_sound && take(&reader, '}') && take(&reader, '\0'))
        return g_steal_pointer(&document);
    fail(error, ERROR_USAGE, "%s is damaged at byte %td, or holds no results", path,
         reader.next - content);
    return NULL;
}

Json *document_own_results(size_t index, const void *document)
{
    return json_object_get(json_at(json_get(document, "results"), index));
}

void document_print(DocumentSink sink, FILE *stream, const Json *head, DocumentSource source,
                    const void *data)
{
    struct json_object_iter field;
    Json *result;

    sink("{\n", stream);
    json_object_object_foreachC(head, field)
    {
        if (strcmp(field.key, "results") == 0)
            continue;
        g_autofree char *text = text_of(field.val);
        g_autofree char *line = g_strdup_printf("  \"%s\": %s,\n", field.key, text);

        sink(line, stream);
    }
    sink("  \"results\": [", stream);
    for (size_t i = 0; (result = source(i, data)); i++) {
        g_autofree char *text = text_of(result);

        sink(i ? ",\n    " : "\n    ", stream);
        sink(text, stream);
        json_object_put(result);
    }
    sink("\n  ]\n}\n", stream);
}

bool document_save(const char *path, const Json *head, DocumentSource source, const void *data,
                   GError **error)
{
    g_autofree char *aside = g_strdup_printf("%s.%d", path, getpid());
    FILE *file = fopen(aside, "we");

    if (!file)
        return fail_errno(error, ERROR_HARNESS, "write %s", path);
    document_print(fputs, file, head, source, data);
    const bool is_written = !ferror(file);

    if (fclose(file) == 0 && is_written && rename(aside, path) == 0)
        return true;
    fail_errno(error, ERROR_HARNESS, "write %s", path);
    unlink(aside);
    return false;
}
