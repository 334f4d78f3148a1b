#include "guest/linker.h"

#include "base/files.h"
#include "target/registry.h"

#include <string.h>

typedef struct {
    char *path;
    ElfInfo *info;
    Content *content; /* read when first needed */
} Library;

struct Linker {
    const Target *target;
    char *sysroot;
    GPtrArray *system_directories;
    GMutex lock;
    GHashTable *libraries; /* path to Library; NULL where there is none */
};

/* One program's search. */
typedef struct {
    Linker *linker;
    const Target *owner; /* the target that programs of this kind are built for */
    ElfAbi abi;
    const LinkerView *view;
    Payload *payload;
    GHashTable *names_done;
    const char *program;
} Search;

static void library_free(void *data)
{
    Library *library = data;

    if (!library)
        return;
    g_free(library->path);
    elf_info_free(library->info);
    g_clear_pointer(&library->content, content_unref);
    g_free(library);
}

Linker *linker_new(const Target *target, const char *sysroot)
{
    static const char *const usual[] = {"/lib64", "/lib", "/lib32"};
    Linker *linker = g_new0(Linker, 1);

    linker->target = target;
    linker->sysroot = sysroot ? files_resolve(sysroot) : NULL;
    linker->system_directories = g_ptr_array_new_with_free_func(g_free);
    linker->libraries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, library_free);
    for (size_t i = 0; sysroot && i <= G_N_ELEMENTS(usual); i++) {
        const char *name = i == 0 ? target->toolchain.guest_libraries : usual[i - 1];

        g_ptr_array_add(linker->system_directories, g_strconcat(linker->sysroot, name, NULL));
        g_ptr_array_add(linker->system_directories,
                        g_strconcat(linker->sysroot, "/usr", name, NULL));
    }
    for (GStrv directory = target->toolchain.libraries; *directory; directory++)
        g_ptr_array_add(linker->system_directories, g_strdup(*directory));
    return linker;
}

void linker_free(Linker *linker)
{
    g_free(linker->sysroot);
    g_ptr_array_unref(linker->system_directories);
    g_hash_table_unref(linker->libraries);
    g_free(linker);
}

static Library *try_file(const Search *search, const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    void *known;

    if (!g_hash_table_lookup_extended(search->linker->libraries, path, NULL, &known)) {
        ElfInfo *info = elf_info_read(path, NULL);

        known = info ? g_memdup2(&(Library){.path = g_strdup(path), .info = info}, sizeof(Library))
                     : NULL;
        g_hash_table_insert(search->linker->libraries, g_steal_pointer(&path), known);
    }
    Library *library = known;

    return library && elf_abi_equal(&library->info->abi, &search->abi) ? library : NULL;
}

static Library *try_list(const Search *search, const char *list, const char *user, const char *name)
{
    g_auto(GStrv) directories = g_strsplit(list ? list : "", ":", 0);
    Library *found = NULL;

    for (GStrv entry = directories; *entry && !found; entry++) {
        g_autofree char *origin = g_path_get_dirname(user);
        g_autoptr(GString) expanded = g_string_new(*entry);

        g_string_replace(expanded, "${ORIGIN}", origin, 0);
        g_string_replace(expanded, "$ORIGIN", origin, 0);
        g_autofree char *directory =
            g_canonicalize_filename(expanded->str, search->view->directory);

        found = try_file(search, directory, name);
    }
    return found;
}

static Library *try_system(const Search *search, const char *name)
{
    const GPtrArray *directories = search->linker->system_directories;
    Library *found = NULL;

    for (guint i = 0; i < directories->len && !found; i++)
        found = try_file(search, directories->pdata[i], name);
    for (GStrv directory = search->owner->toolchain.libraries; *directory && !found; directory++)
        found = try_file(search, *directory, name);
    return found;
}

/* The chain of files that led to this one, whose RPATHs count too. */
typedef struct Requester {
    const char *path;
    const ElfInfo *info;
    const struct Requester *parent;
} Requester;

static Library *find_library(const Search *search, const Requester *requester, const char *name)
{
    Library *found = NULL;

    if (strchr(name, '/')) {
        g_autofree char *path = g_canonicalize_filename(name, search->view->directory);

        return try_file(search, path, NULL);
    }
    for (const Requester *link = requester; link && !requester->info->runpath && !found;
         link = link->parent)
        found = try_list(search, link->info->rpath, link->path, name);
    if (!found)
        found = try_list(search, search->view->library_path, search->program, name);
    if (!found)
        found = try_list(search, requester->info->runpath, requester->path, name);
    return found;
}

static bool is_in_any(const char *path, const char *const *directories)
{
    for (; directories && *directories; directories++)
        if (files_below(path, *directories))
            return true;
    return false;
}

static bool add_at(const Search *search, Library *library, const char *guest_path, GError **error)
{
    /* Reading the C library would be a tenth of a short job. One with shares is never bundled, so
     * nothing else needs to know its libraries by their bytes. */
    const bool may_go_unread =
        search->view->in_shares &&
        is_in_any(library->path, (const char *const *)search->owner->toolchain.libraries);

    if (!library->content)
        library->content = may_go_unread ? content_from_system_file(library->path, error)
                                         : content_from_file(library->path, NULL, error);
    if (!library->content)
        return false;
    payload_add_file(search->payload, guest_path, library->content);
    return true;
}

static bool place(const Search *search, Library *library, const char *name, bool is_system,
                  GError **error)
{
    if (!is_system && is_in_any(library->path, search->view->in_trees))
        return true;
    if (!is_system && is_in_any(library->path, search->view->in_shares)) {
        /* A pushed copy over the shared file loads faster, and keeps its translated code. */
        g_autofree char *real = files_resolve(library->path);

        if (is_in_any(real, search->view->in_shares))
            return add_at(search, library, real, error);
    }
    g_autofree char *guest_path =
        strchr(name, '/') ? g_strdup(library->path)
                          : g_build_filename(search->owner->toolchain.guest_libraries, name, NULL);

    return add_at(search, library, guest_path, error);
}

static bool add_needs(const Search *search, const Requester *requester, GError **error);

static bool add_named(const Search *search, const Requester *requester, const char *name,
                      bool is_optional, GError **error)
{
    if (g_hash_table_contains(search->names_done, name))
        return true;
    Library *own = find_library(search, requester, name);
    Library *library = own ? own : try_system(search, name);

    if (!library)
        return is_optional || search->view->missing_is_fine ||
               fail(error, ERROR_USAGE,
                    "%s needs the library %s, which is not in its RPATH, in LD_LIBRARY_PATH or "
                    "among the libraries of %s",
                    requester->path, name, search->owner->name);
    g_hash_table_add(search->names_done, g_strdup(name));
    LinkerView view = *search->view;
    Search inner = *search;

    view.missing_is_fine |= is_optional;
    inner.view = &view;
    return place(search, library, name, !own, error) &&
           add_needs(&inner, &(Requester){library->path, library->info, requester}, error);
}

/* What a file may dlopen() is not in its headers, but is usually spelt out in its strings. */
static bool add_mentioned(const Search *search, const Requester *requester, GError **error)
{
    static const char name_characters[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._+-";
    g_autoptr(GMappedFile) file = g_mapped_file_new(requester->path, FALSE, NULL);
    const char *next = file ? g_mapped_file_get_contents(file) : NULL;
    const char *end = next ? next + g_mapped_file_get_length(file) : NULL;

    for (; next && (next = memmem(next, (size_t)(end - next), "lib", 3)); next += 3) {
        g_autofree char *name = g_strndup(next, strnlen(next, MIN((size_t)(end - next), 64)));

        if (name[strspn(name, name_characters)] == '\0' && strstr(name, ".so") &&
            !add_named(search, requester, name, true, error))
            return false;
    }
    return true;
}

static bool add_needs(const Search *search, const Requester *requester, GError **error)
{
    const GPtrArray *needed = requester->info->needed;
    const bool is_libc = g_str_has_suffix(requester->path, "/libc.so.6");

    for (guint i = 0; i < needed->len; i++)
        if (!add_named(search, requester, needed->pdata[i], false, error))
            return false;
    if (is_libc) /* it loads this for pthread_exit() and backtrace() */
        return add_named(search, requester, "libgcc_s.so.1", true, error);
    return !requester->info->calls_dlopen || add_mentioned(search, requester, error);
}

static bool add_interpreter(const Search *search, const char *path, GError **error)
{
    g_autofree char *name = g_path_get_basename(path);
    const char *sysroot = search->linker->sysroot;
    Library *loader = sysroot ? try_file(search, sysroot, path) : NULL;

    if (!loader && !(loader = try_system(search, name)) && !(loader = try_file(search, path, NULL)))
        return search->view->missing_is_fine ||
               fail(error, ERROR_USAGE,
                    "%s needs the loader %s, which is not among the libraries of %s",
                    search->program, path, search->owner->name);
    g_hash_table_add(search->names_done, g_steal_pointer(&name));
    return add_at(search, loader, path, error);
}

bool linker_add_libraries(Linker *linker, const char *program, const ElfInfo *info,
                          const LinkerView *view, Payload *payload, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&linker->lock);
    g_autoptr(GHashTable) names_done = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const ElfAbi own_abi = target_abi(linker->target);
    const Target *owner =
        elf_abi_equal(&own_abi, &info->abi) ? linker->target : registry_for_abi(&info->abi);
    const Search search = {linker, owner, info->abi, view, payload, names_done, program};

    if (!owner)
        return true;
    return (!info->interpreter || add_interpreter(&search, info->interpreter, error)) &&
           add_needs(&search, &(Requester){program, info, NULL}, error);
}

void linker_add_loader(Linker *linker, Payload *payload)
{
    g_autoptr(GPtrArray) nothing = g_ptr_array_new();
    const ElfInfo any_program = {.abi = target_abi(linker->target),
                                 .interpreter = linker->target->toolchain.loader,
                                 .needed = nothing};

    linker_add_libraries(linker, "", &any_program, &(LinkerView){.missing_is_fine = true}, payload,
                         NULL);
}

const char *linker_system_directory(const Linker *linker)
{
    for (guint i = 0; i < linker->system_directories->len; i++) {
        const char *directory = linker->system_directories->pdata[i];
        g_autofree char *libc = g_build_filename(directory, "libc.so.6", NULL);

        if (g_file_test(libc, G_FILE_TEST_EXISTS))
            return directory;
    }
    return NULL;
}
