#include "exec/view.h"

#include "base/files.h"

#include <string.h>
#include <sys/stat.h>

/* The guest needs its own of these. */
static bool is_systems(const char *directory)
{
    return g_regex_match_simple(
        "^/(usr|var|dev|dev/pts)?$|^/(proc|sys|etc|(usr/)?(s?bin|lib\\d*))(/|$)", directory,
        G_REGEX_RAW, 0);
}

static bool may_share_unasked(const char *directory)
{
    g_autofree char *home = files_resolve(g_get_home_dir());

    return !files_below(home, directory) && !is_systems(directory) &&
           strcmp(directory, "/home") != 0;
}

static void want_share(View *view, const char *directory, bool read_only)
{
    for (guint i = 0; i < view->shares->len; i++) {
        Share *share = &g_array_index(view->shares, Share, i);

        if (strcmp(share->path, directory) == 0) {
            share->read_only = read_only;
            return;
        }
    }
    g_array_append_vals(view->shares,
                        &(Share){g_string_chunk_insert(view->strings, directory), read_only}, 1);
}

static bool want_asked(View *view, const char *asked, GError **error)
{
    const bool read_only = g_str_has_suffix(asked, ":ro");
    const size_t suffix = read_only || g_str_has_suffix(asked, ":rw") ? strlen(":ro") : 0;
    g_autofree char *given = g_strndup(asked, strlen(asked) - suffix);
    g_autofree char *directory = files_resolve(given);

    if (!g_file_test(directory, G_FILE_TEST_IS_DIR))
        return fail(error, ERROR_USAGE, "--share: %s is not a directory", given);
    if (g_regex_match_simple("^/(bin|dev|proc|sys|lib|etc)?$", directory, G_REGEX_RAW, 0))
        return fail(error, ERROR_USAGE,
                    "--share: %s would hide the guest's own; share what is below it", directory);
    want_share(view, directory, read_only);
    return true;
}

static int compare_shares(const void *left, const void *right)
{
    return strcmp(((const Share *)left)->path, ((const Share *)right)->path);
}

/* The innermost share that holds the path, among the first `count`; or -1. */
static int find_share(const View *view, guint count, const char *path)
{
    for (guint i = count; i-- > 0;)
        if (files_below(path, g_array_index(view->shares, Share, i).path))
            return (int)i;
    return -1;
}

static void add_mount(View *view, const char *host_path, const char *guest_path, bool read_only)
{
    const int index = find_share(view, view->shares->len, host_path);

    if (index < 0)
        return;
    const Share *share = &g_array_index(view->shares, Share, index);
    const WireMount mount = {g_string_chunk_insert(view->strings, guest_path),
                             g_string_chunk_insert(view->strings, host_path + strlen(share->path)),
                             (uint32_t)index, read_only || share->read_only};

    g_array_append_val(view->mounts, mount);
}

static void protect_repository(View *view, const char *directory)
{
    g_autofree char *repository = g_build_filename(directory, ".git", NULL);

    if (g_file_test(repository, G_FILE_TEST_EXISTS) &&
        !g_file_test(repository, G_FILE_TEST_IS_SYMLINK))
        add_mount(view, repository, repository, true);
}

/* Build systems keep the path by which the user came, even if it goes through a link. */
static void mount_logical_path(View *view)
{
    const char *logical = g_getenv("PWD"), *inside = files_below(view->directory, view->project);

    if (!logical || logical[0] != '/' || !g_str_has_suffix(logical, inside))
        return;
    g_autofree char *prefix = g_strndup(logical, strlen(logical) - strlen(inside));
    g_autofree char *root = g_canonicalize_filename(prefix, "/");
    g_autofree char *resolved = files_resolve(root);

    if (strcmp(resolved, view->project) != 0 || view_shows(view, root) || is_systems(root))
        return;
    const guint count = view->mounts->len;

    add_mount(view, view->project, root, false);
    for (guint i = 0; i < count; i++) { /* what is read-only inside it must be so there too */
        const WireMount mount = g_array_index(view->mounts, WireMount, i);
        const char *below = files_below(mount.path, view->project);
        g_autofree char *guest_path = below && *below ? g_build_filename(root, below, NULL) : NULL;

        if (guest_path)
            add_mount(view, mount.path, guest_path, mount.read_only);
    }
}

static void make_mounts(View *view)
{
    g_autoptr(GArray) wanted = g_array_copy(view->shares);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();

    g_array_sort(wanted, compare_shares);
    g_array_set_size(view->shares, 0);
    for (guint i = 0; i < wanted->len; i++) {
        const Share *share = &g_array_index(wanted, Share, i);
        const int outer = find_share(view, view->shares->len, share->path);

        if (outer >= 0 && g_array_index(view->shares, Share, outer).read_only == share->read_only)
            continue;
        g_array_append_vals(view->shares, share, 1);
        g_strv_builder_add(paths, share->path);
        add_mount(view, share->path, share->path, false);
    }
    view->paths = g_strv_builder_end(paths);
    for (guint i = 0; i < wanted->len; i++)
        protect_repository(view, g_array_index(wanted, Share, i).path);
    mount_logical_path(view);
}

/* Root may write anywhere, but the guest checks owners; so root's job takes the project's. */
static void choose_owner(View *view)
{
    struct stat status;

    view->uid = geteuid();
    view->gid = getegid();
    if (view->uid == 0 && stat(view->directory, &status) == 0) {
        view->uid = status.st_uid;
        view->gid = status.st_gid;
    }
}

View *view_new(const char *program, const char *const *asked, GError **error)
{
    g_autoptr(View) view = g_new0(View, 1);
    g_autofree char *beside = program ? g_path_get_dirname(program) : NULL;

    view->shares = g_array_new(FALSE, FALSE, sizeof(Share));
    view->mounts = g_array_new(FALSE, FALSE, sizeof(WireMount));
    view->strings = g_string_chunk_new(256);
    view->directory = files_resolve(".");
    view->project = files_project_of(view->directory);
    if (!may_share_unasked(view->project)) { /* such as a home directory under git */
        g_free(view->project);
        view->project = g_strdup(view->directory);
    }
    if (may_share_unasked(view->project))
        want_share(view, view->project, false);
    for (; asked && *asked; asked++)
        if (!want_asked(view, *asked, error))
            return NULL;
    if (beside && may_share_unasked(beside) && find_share(view, view->shares->len, beside) < 0)
        want_share(view, beside, false);
    make_mounts(view);
    choose_owner(view);
    return g_steal_pointer(&view);
}

void view_free(View *view)
{
    g_free(view->project);
    g_free(view->directory);
    g_array_unref(view->shares);
    g_array_unref(view->mounts);
    g_strfreev(view->paths);
    g_string_chunk_free(view->strings);
    g_free(view);
}

void view_add_elsewhere(View *view, const char *directory, const char *guest_path)
{
    const WireMount mount = {g_string_chunk_insert(view->strings, guest_path), "",
                             view->shares->len, true};

    g_array_append_vals(view->shares,
                        &(Share){g_string_chunk_insert(view->strings, directory), true}, 1);
    g_array_append_val(view->mounts, mount);
}

bool view_shows(const View *view, const char *path)
{
    for (GStrv share = view->paths; *share; share++)
        if (files_below(path, *share))
            return true;
    return false;
}
