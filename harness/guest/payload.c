#include "guest/payload.h"

#include "base/files.h"

#include <string.h>

static void clear_file(void *data)
{
    PayloadFile *file = data;

    g_free(file->guest_path);
    content_unref(file->content);
}

Payload *payload_new(void)
{
    Payload *payload = g_new(Payload, 1);

    payload->files = g_array_new(FALSE, FALSE, sizeof(PayloadFile));
    g_array_set_clear_func(payload->files, clear_file);
    payload->trees = g_ptr_array_new_with_free_func((GDestroyNotify)tree_unref);
    return payload;
}

void payload_free(Payload *payload)
{
    g_array_unref(payload->files);
    g_ptr_array_unref(payload->trees);
    g_free(payload);
}

static const Content *find_file(const Payload *payload, const char *guest_path)
{
    for (guint i = 0; i < payload->files->len; i++) {
        const PayloadFile *file = &g_array_index(payload->files, PayloadFile, i);

        if (strcmp(file->guest_path, guest_path) == 0)
            return file->content;
    }
    return NULL;
}

void payload_add_file(Payload *payload, const char *guest_path, Content *content)
{
    if (!find_file(payload, guest_path))
        g_array_append_vals(payload->files,
                            &(PayloadFile){g_strdup(guest_path), content_ref(content)}, 1);
}

void payload_add_tree(Payload *payload, Tree *tree)
{
    g_ptr_array_add(payload->trees, tree_ref(tree));
}

void payload_add_all(Payload *payload, const Payload *other)
{
    for (guint i = 0; i < other->files->len; i++) {
        const PayloadFile *file = &g_array_index(other->files, PayloadFile, i);

        payload_add_file(payload, file->guest_path, file->content);
    }
    for (guint i = 0; i < other->trees->len; i++)
        payload_add_tree(payload, other->trees->pdata[i]);
}

Content *payload_find_hash(const Payload *payload, const WireHash *hash)
{
    for (guint i = 0; i < payload->trees->len; i++) {
        Content *content = g_hash_table_lookup(((Tree *)payload->trees->pdata[i])->by_hash, hash);

        if (content)
            return content;
    }
    for (guint i = 0; i < payload->files->len; i++) {
        Content *content = g_array_index(payload->files, PayloadFile, i).content;

        if (memcmp(&content->hash, hash, sizeof *hash) == 0)
            return content;
    }
    return NULL;
}

const Content *payload_find_path(const Payload *payload, const char *guest_path)
{
    const Content *content = find_file(payload, guest_path);

    for (guint i = payload->trees->len; !content && i-- > 0;) {
        const Tree *tree = payload->trees->pdata[i];
        const char *relative = files_below(guest_path, tree->guest_path);

        if (relative)
            return g_hash_table_lookup(tree->files, relative);
    }
    return content;
}

uint64_t payload_footprint(const Payload *payload, unsigned page_size)
{
    uint64_t bytes = 0;

    for (guint i = 0; i < payload->files->len; i++)
        bytes += g_array_index(payload->files, PayloadFile, i).content->size + page_size;
    for (guint i = 0; i < payload->trees->len; i++)
        bytes += tree_footprint(payload->trees->pdata[i], page_size);
    return bytes;
}
