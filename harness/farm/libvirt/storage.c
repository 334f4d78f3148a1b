#include "farm/libvirt/storage.h"

#include "base/hash.h"

#include <string.h>

/* Pools have no metadata, so this is what marks ours. */
#define POOL_UUID "a2c4219a-6b1d-4f0e-9c57-3e8d0b7f51c6"
#define POOL_NAME "archrig-images"
#define VOLUME_PATTERN "^archrig-[0-9a-f]{16}$"

enum {
    PIECE = 128 << 10,
    TRIES = 5,
    PAUSE_US = 200 * 1000
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(virStoragePool, virStoragePoolFree)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(virStorageVol, virStorageVolFree)

/* No call names a directory that the daemon may write and QEMU may read, but the command line that
 * it would give a domain does: each has a folder for its key in such a place. */
static char *find_state_directory(virConnect *libvirt, const char *domain_xml, GError **error)
{
    g_autofree char *command = virConnectDomainXMLToNative(libvirt, "qemu-argv", domain_xml, 0);
    g_autoptr(GRegex) key =
        g_regex_new("\"file\":\"(/[^\"\\\\]*)/domain-[^/\"]*/master-key", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!command)
        remote_fail(error, "make a domain");
    else if (!g_regex_match(key, command, 0, &match))
        fail(error, ERROR_HARNESS, "cannot tell where this libvirt keeps its files");
    else
        return g_match_info_fetch(match, 1);
    return NULL;
}

static virStoragePool *define_pool(virConnect *libvirt, const char *domain_xml, GError **error)
{
    g_autofree char *directory = find_state_directory(libvirt, domain_xml, error);

    if (!directory)
        return NULL;
    g_autofree char *xml = g_markup_printf_escaped(
        "<pool type='dir'><name>" POOL_NAME "</name><uuid>" POOL_UUID "</uuid><target>"
        "<path>%s/" POOL_NAME "</path><permissions><mode>0755</mode></permissions></target></pool>",
        directory);
    virStoragePool *pool = virStoragePoolDefineXML(libvirt, xml, 0);

    if (!pool && virGetLastErrorCode() == VIR_ERR_NO_SUPPORT)
        fail(error, ERROR_HARNESS,
             "its libvirt has no storage driver (the package is libvirt-daemon-driver-storage)");
    else if (!pool)
        remote_fail(error, "make the storage pool " POOL_NAME);
    return pool;
}

static bool activate(virStoragePool *pool, GError **error)
{
    return virStoragePoolIsActive(pool) == 1 ||
           virStoragePoolCreate(pool, VIR_STORAGE_POOL_CREATE_WITH_BUILD) == 0 ||
           remote_fail(error, "start the storage pool " POOL_NAME);
}

static bool upload(virStorageVol *volume, GBytes *content, GError **error)
{
    g_autoptr(virStream) stream = virStreamNew(virStorageVolGetConnect(volume), 0);
    size_t size;
    const char *bytes = g_bytes_get_data(content, &size);
    int sent = stream ? virStorageVolUpload(volume, stream, 0, size, 0) : -1;

    for (size_t offset = 0; sent >= 0 && offset < size; offset += (size_t)sent)
        sent = virStreamSend(stream, bytes + offset, MIN(size - offset, PIECE));
    return (sent >= 0 && virStreamFinish(stream) == 0) || remote_fail(error, "upload an image");
}

/* A volume starts empty and is written from its start, so it has its full size only once it is
 * whole. Clients that upload at the same time write the same bytes to the same places. */
static char *provide(virConnect *libvirt, const char *domain_xml, const char *name, GBytes *content,
                     GError **error)
{
    g_autoptr(virStoragePool) pool = virStoragePoolLookupByUUIDString(libvirt, POOL_UUID);

    if ((!pool && !(pool = define_pool(libvirt, domain_xml, error))) || !activate(pool, error))
        return NULL;
    g_autoptr(virStorageVol) volume = virStorageVolLookupByName(pool, name);
    g_autofree char *xml = g_markup_printf_escaped(
        "<volume><name>%s</name><capacity>0</capacity><target><format type='raw'/>"
        "<permissions><mode>0644</mode></permissions></target></volume>",
        name);
    virStorageVolInfo info;
    char *path = NULL;

    if ((!volume && !(volume = virStorageVolCreateXML(pool, xml, 0))) ||
        virStorageVolGetInfo(volume, &info) != 0 || !(path = virStorageVolGetPath(volume))) {
        remote_fail(error, "make a volume in " POOL_NAME);
        virStoragePoolRefresh(pool, 0); /* in case its files have changed behind libvirt's back */
    } else if (info.capacity != g_bytes_get_size(content) && !upload(volume, content, error)) {
        g_clear_pointer(&path, g_free);
    }
    return path;
}

char *storage_provide(Remote *remote, const char *domain_xml, const char *file, GError **error)
{
    g_autoptr(GMappedFile) mapping = g_mapped_file_new(file, FALSE, error);

    if (!mapping)
        return NULL;
    g_autoptr(GBytes) content = g_mapped_file_get_bytes(mapping);
    g_autoptr(Hasher) hasher = hasher_new();

    hasher_add(hasher, g_bytes_get_data(content, NULL), g_bytes_get_size(content));
    g_autofree char *digest = hasher_name(hasher);
    g_autofree char *name = g_strconcat("archrig-", digest, NULL);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&remote->storage_lock);

    /* Another client may be making the same pool or volume just now. */
    for (unsigned tries = 1;; tries++) {
        const bool is_last = tries == TRIES || virConnectIsAlive(remote->libvirt) != 1;
        char *path = provide(remote->libvirt, domain_xml, name, content, is_last ? error : NULL);

        if (path || is_last)
            return path;
        g_usleep(PAUSE_US);
    }
}

bool storage_prune(Remote *remote, unsigned *removed, GError **error)
{
    g_autoptr(virStoragePool) pool = virStoragePoolLookupByUUIDString(remote->libvirt, POOL_UUID);
    g_autofree virStorageVol **volumes = NULL;
    bool is_fine = true;

    if (!pool)
        return virGetLastErrorCode() == VIR_ERR_NO_STORAGE_POOL ||
               remote_fail(error, "look for the storage pool");
    if (!activate(pool, error))
        return false;
    const int count =
        virStoragePoolRefresh(pool, 0) == 0 ? virStoragePoolListAllVolumes(pool, &volumes, 0) : -1;

    if (count < 0)
        return remote_fail(error, "list the volumes");
    for (int i = 0; i < count; i++) {
        g_autoptr(virStorageVol) volume = volumes[i];

        if (is_fine &&
            g_regex_match_simple(VOLUME_PATTERN, virStorageVolGetName(volume), G_REGEX_RAW, 0)) {
            is_fine = virStorageVolDelete(volume, 0) == 0 || remote_fail(error, "remove a volume");
            ++*removed;
        }
    }
    if (!is_fine || *removed < (unsigned)count)
        return is_fine;
    return (virStoragePoolDestroy(pool) == 0 && virStoragePoolDelete(pool, 0) == 0 &&
            virStoragePoolUndefine(pool) == 0) ||
           remote_fail(error, "remove the storage pool");
}
