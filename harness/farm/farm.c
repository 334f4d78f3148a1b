#include "farm/farm.h"

#include "base/config.h"
#include "base/interrupt.h"
#include "base/places.h"
#include "guest/backend_qemu.h"
#include "target/registry.h"

#include <dlfcn.h>
#include <string.h>

#define MODULE_FILE "archrig-libvirt.so"

enum {
    MAX_SLOTS = 4096
};

static void host_free(void *data)
{
    Host *host = data;

    if (host->connection)
        host->connection->close(host->connection);
    g_free(host->uri);
    g_free(host->name);
    g_strfreev(host->targets);
    g_clear_error(&host->failure);
    g_free(host);
}

bool host_is_local(const Host *host)
{
    return strcmp(host->uri, FARM_LOCAL) == 0;
}

/* For the host that was added last. */
static bool finish_host(Farm *farm, GError **error)
{
    Host *host = farm->pdata[farm->len - 1];

    if (!host->uri)
        return fail(error, ERROR_USAGE, "a host needs a 'uri'");
    if (!host_is_local(host) &&
        !g_regex_match_simple("^qemu(\\+\\w+)?://", host->uri, G_REGEX_RAW, 0))
        return fail(error, ERROR_USAGE,
                    "'%s' is no URI of libvirt's QEMU driver, such as qemu+ssh://HOST/system",
                    host->uri);
    if (host->slots > MAX_SLOTS)
        return fail(error, ERROR_USAGE, "a host has at most %d slots", MAX_SLOTS);
    if (!host->name)
        host->name = g_strdup(host->uri);
    for (guint i = 0; i + 1 < farm->len; i++) {
        const Host *other = farm->pdata[i];

        if (strcmp(other->uri, host->uri) == 0 || strcmp(other->name, host->name) == 0)
            return fail(error, ERROR_USAGE, "the host %s is given twice", host->name);
    }
    return true;
}

static Host *add_host(Farm *farm, const char *uri)
{
    Host *host = g_new0(Host, 1);

    host->uri = g_strdup(uri);
    g_ptr_array_add(farm, host);
    return host;
}

static bool read_host(Config *config, ConfigNode *node, void *farm, GError **error)
{
    static const ConfigKey keys[] = {
        {"uri", config_string, offsetof(Host, uri)},
        {"name", config_string, offsetof(Host, name)},
        {"slots", config_count, offsetof(Host, slots)},
        {"targets", registry_read_names, offsetof(Host, targets)},
        {0},
    };
    Host *host = add_host(farm, config_text(node, NULL));

    return (host->uri || config_read_keys(config, node, keys, host, error)) &&
           finish_host(farm, error);
}

static bool read_hosts(Config *config, ConfigNode *node, void *farm, GError **error)
{
    return config_each_item(config, node, read_host, farm, error);
}

static bool read_file(Farm *farm, const char *path, GError **error)
{
    static const ConfigKey keys[] = {{"hosts", read_hosts, 0}, {0}};
    g_autoptr(Config) config = config_load(path, error);

    return config && config_read_keys(config, config_root(config), keys, farm, error) &&
           (farm->len > 0 || fail(error, ERROR_USAGE, "%s lists no 'hosts'", path));
}

Farm *farm_new(const char *const *uris, const char *file, GError **error)
{
    static const char *const alone[] = {FARM_LOCAL, NULL};
    g_autoptr(Farm) farm = g_ptr_array_new_with_free_func(host_free);

    if (file && !read_file(farm, file, error))
        return NULL;
    for (uris = uris || file ? uris : alone; uris && *uris; uris++) {
        add_host(farm, *uris);
        if (!finish_host(farm, error))
            return NULL;
    }
    return g_steal_pointer(&farm);
}

bool farm_is_local(const Farm *farm)
{
    return farm->len == 1 && host_is_local(farm->pdata[0]);
}

/* Linking libvirt would slow the start of every command, and make it a requirement. */
static const FarmModule *load_module(GError **error)
{
    g_autofree char *path = places_module(MODULE_FILE);

    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        fail(error, ERROR_USAGE,
             "this archrig was built without libvirt; install libvirt-dev and build it again");
        return NULL;
    }
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const FarmModule *module = library ? dlsym(library, "archrig_farm_module") : NULL;

    if (!module)
        fail(error, ERROR_USAGE, "cannot load libvirt, which the package libvirt0 has: %s",
             dlerror());
    else if (strcmp(module->version, ARCHRIG_VERSION) != 0)
        fail(error, ERROR_USAGE, "%s belongs to archrig %s", path, module->version);
    else
        return module;
    return NULL;
}

static void connect_host(void *data, void *module)
{
    Host *host = data;

    host->connection = (*(const FarmModule **)module)
                           ->open(host->uri, host->name, interrupt_check, &host->failure);
    host->backend = host->connection ? &host->connection->backend : NULL;
}

bool farm_connect(Farm *farm, unsigned slots, GError **error)
{
    const FarmModule *module = NULL;

    if (!farm_is_local(farm) && !(module = load_module(error)))
        return false;
    GThreadPool *pool = g_thread_pool_new(connect_host, &module, -1, FALSE, NULL);

    for (guint i = 0; i < farm->len; i++) {
        Host *host = farm->pdata[i];

        if (host_is_local(host))
            host->backend = backend_qemu();
        else
            g_thread_pool_push(pool, host, NULL);
    }
    g_thread_pool_free(pool, FALSE, TRUE);
    for (guint i = 0; i < farm->len; i++) {
        Host *host = farm->pdata[i];
        const unsigned cores = host->connection ? host->connection->cores : g_get_num_processors();

        if (!host->slots)
            host->slots = slots ? slots : cores;
    }
    return true;
}

bool host_is_for(const Host *host, const Target *target)
{
    return !host->targets || g_strv_contains((const char *const *)host->targets, target->name);
}
