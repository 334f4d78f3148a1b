#include "image/image.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/places.h"
#include "image/own_kernel.h"
#include "image/recipe.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(glob_t, globfree)

static char *first_match(const char *pattern)
{
    g_auto(glob_t) found = {0};

    return glob(pattern, 0, NULL, &found) == 0 ? g_strdup(found.gl_pathv[0]) : NULL;
}

static char *kernel_source(void)
{
    return first_match("/usr/src/linux-source-*.tar.xz");
}

static bool add_data_file(Hasher *hasher, const char *relative, GError **error)
{
    g_autofree char *path = places_data(relative);

    return hasher_add_file(hasher, path, NULL, error);
}

static bool add_data_directory(Hasher *hasher, const char *relative, GError **error)
{
    g_autofree char *directory = places_data(relative);
    g_autoptr(GPtrArray) names = files_list(directory, error);

    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(directory, name, NULL);

        if ((g_str_has_suffix(name, ".c") || g_str_has_suffix(name, ".h")) &&
            !hasher_add_file(hasher, path, NULL, error))
            return false;
    }
    return names != NULL;
}

static char *cached_as(const char *kind, const char *name, const Hasher *inputs)
{
    g_autofree char *digits = hasher_name(inputs);
    g_autofree char *relative = g_strdup_printf("images/%s-%s-%s", kind, name, digits);

    return places_cache(relative);
}

static GStrv kernel_fragments(const Target *target)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *ours = places_data("images/kernel");
    g_autofree char *common = g_build_filename(ours, "common.config", NULL);

    g_strv_builder_add(builder, common);
    for (GStrv name = target->kernel.config; *name; name++) {
        g_autofree char *path = g_canonicalize_filename(*name, ours);

        g_strv_builder_add(builder, path);
    }
    return g_strv_builder_end(builder);
}

/* Settings only, so that editing a comment costs no rebuild. */
static bool add_fragment(Hasher *hasher, const char *path, GError **error)
{
    g_autofree char *content = NULL;

    if (!g_file_get_contents(path, &content, NULL, NULL))
        return fail_errno(error, ERROR_USAGE, "read the kernel fragment %s", path);
    for (char *rest = content, *line; (line = strsep(&rest, "\n"));)
        if (g_str_has_prefix(line, "CONFIG_") || g_str_has_prefix(line, "# CONFIG_"))
            hasher_add_string(hasher, line);
    return true;
}

/* The source's size tells one packaged version from another, and costs no reading. */
static char *choose_kernel_directory(const char *recipe)
{
    g_autofree char *source = kernel_source();
    g_autofree char *imported = g_strconcat(recipe, "-imported", NULL);
    g_autofree char *pattern = g_strconcat(recipe, "-*[0-9d]", NULL);
    struct stat status = {0};

    if (source)
        stat(source, &status);
    g_autofree char *own = g_strdup_printf("%s-%lld", recipe, (long long)status.st_size);

    if (g_file_test(own, G_FILE_TEST_IS_DIR))
        return g_steal_pointer(&own);
    if (g_file_test(imported, G_FILE_TEST_IS_DIR))
        return g_steal_pointer(&imported);
    char *any = source ? NULL : first_match(pattern);

    return any ? any : g_steal_pointer(&own);
}

static char *locate_kernel(const Target *target, GError **error)
{
    g_autoptr(Hasher) inputs = hasher_new();
    g_auto(GStrv) fragments = kernel_fragments(target);

    hasher_add_string(inputs, target->kernel.arch);
    hasher_add_string(inputs, target->kernel.triplet);
    hasher_add_string(inputs, target->kernel.image);
    if (!add_data_file(inputs, "images/kernel.sh", error) ||
        !add_data_file(inputs, "images/kernel/mend.sh", error))
        return NULL;
    for (GStrv fragment = fragments; *fragment; fragment++)
        if (!add_fragment(inputs, *fragment, error))
            return NULL;
    g_autofree char *recipe = cached_as("kernel", target->kernel.name, inputs);

    return choose_kernel_directory(recipe);
}

static char *locate_by_script(const char *kind, const char *name, const char *script,
                              GError **error)
{
    g_autoptr(Hasher) inputs = hasher_new();

    return add_data_file(inputs, script, error) ? cached_as(kind, name, inputs) : NULL;
}

char *image_locate_busybox(const Target *target, GError **error)
{
    return locate_by_script("busybox", target->kernel.triplet, "images/busybox.sh", error);
}

static char *locate_initramfs(const Target *target, GError **error)
{
    g_autoptr(Hasher) inputs = hasher_new();

    if (!add_data_file(inputs, "images/busybox.sh", error) ||
        !add_data_file(inputs, "images/initramfs.sh", error) ||
        !add_data_directory(inputs, "harness/agent", error) ||
        !add_data_directory(inputs, "harness/wire", error))
        return NULL;
    return cached_as("initramfs", target->kernel.triplet, inputs);
}

static void name_kernel_files(Image *image)
{
    g_free(image->kernel);
    g_free(image->vmlinux);
    image->kernel = g_build_filename(image->kernel_directory, "kernel", NULL);
    image->vmlinux = g_build_filename(image->kernel_directory, "vmlinux", NULL);
}

Image *image_locate(const Target *target, GError **error)
{
    g_autoptr(Image) image = g_new0(Image, 1);

    image->target = target;
    if (!(image->kernel_directory = locate_kernel(target, error)) ||
        !(image->initramfs_directory = locate_initramfs(target, error)))
        return NULL;
    name_kernel_files(image);
    image->initramfs = g_build_filename(image->initramfs_directory, "initramfs", NULL);
    image->busybox = g_build_filename(image->initramfs_directory, "busybox", NULL);
    return g_steal_pointer(&image);
}

bool image_use_kernel(Image *image, const char *path, GError **error)
{
    g_autoptr(Hasher) inputs = hasher_new();

    image->own_kernel = files_resolve(path);
    hasher_add_string(inputs, image->kernel_directory);
    if (!own_kernel_identify(image->target, image->own_kernel, inputs, error))
        return false;
    g_free(image->kernel_directory);
    image->kernel_directory = cached_as("own", image->target->kernel.name, inputs);
    name_kernel_files(image);
    return true;
}

void image_free(Image *image)
{
    g_free(image->own_kernel);
    g_free(image->kernel_directory);
    g_free(image->initramfs_directory);
    g_free(image->kernel);
    g_free(image->initramfs);
    g_free(image->vmlinux);
    g_free(image->busybox);
    g_free(image);
}

bool image_is_built(const Image *image)
{
    return g_file_test(image->kernel, G_FILE_TEST_EXISTS) &&
           g_file_test(image->initramfs, G_FILE_TEST_EXISTS);
}

bool image_check_tools(const Target *target, GError **error)
{
    static const char *const tools[][2] = {
        {"make", "make"}, {"gcc", "gcc"},   {"bc", "bc"},       {"bison", "bison"},
        {"flex", "flex"}, {"cpio", "cpio"}, {"xz", "xz-utils"}, {"dpkg-source", "dpkg-dev"}};
    g_autofree char *source = kernel_source();

    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++)
        if (!target_check_program(tools[i][0], tools[i][1], error))
            return false;
    if (!source)
        return fail(error, ERROR_HARNESS,
                    "the kernel's source is missing; install it with: sudo apt-get install "
                    "linux-source");
    return target_check_compiler(target, false, error);
}

static bool build_kernel(const Image *image, GError **error)
{
    const TargetKernel *kernel = &image->target->kernel;
    g_autofree char *source = image->own_kernel ? g_strdup(image->own_kernel) : kernel_source();
    g_autofree char *title = g_strdup_printf("the %s kernel (once; a few minutes)", kernel->name);
    g_auto(GStrv) fragments = kernel_fragments(image->target);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    g_strv_builder_add_many(builder, source, kernel->arch, kernel->triplet, kernel->image, NULL);
    for (GStrv fragment = fragments; *fragment; fragment++)
        g_strv_builder_add(builder, *fragment);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);

    return recipe_make(
        &(Recipe){image->kernel_directory, title, "kernel.sh", (const char *const *)arguments},
        error);
}

static char *build_busybox(const Target *target, GError **error)
{
    const char *triplet = target->kernel.triplet;
    g_autofree char *download =
        locate_by_script("source", "busybox", "images/busybox-source.sh", error);
    g_autofree char *built = download ? image_locate_busybox(target, error) : NULL;

    if (!built)
        return NULL;
    g_autofree char *source = g_build_filename(download, "busybox", NULL);
    g_autofree char *title = g_strdup_printf("BusyBox for %s", triplet);
    const Recipe fetch = {download, "BusyBox's source", "busybox-source.sh",
                          (const char *const[]){NULL}};
    const Recipe compile = {built, title, "busybox.sh",
                            (const char *const[]){source, triplet, NULL}};

    if (!recipe_discard_damaged(built, error))
        return NULL;
    if (!g_file_test(built, G_FILE_TEST_IS_DIR) &&
        !(recipe_make(&fetch, error) && recipe_make(&compile, error)))
        return NULL;
    return g_steal_pointer(&built);
}

static bool build_initramfs(const Image *image, GError **error)
{
    const char *triplet = image->target->kernel.triplet;
    g_autofree char *busybox = build_busybox(image->target, error);
    g_autofree char *harness = places_data("harness");
    g_autofree char *title = g_strdup_printf("the agent for %s", triplet);

    return busybox && recipe_make(&(Recipe){image->initramfs_directory, title, "initramfs.sh",
                                            (const char *const[]){harness, busybox, triplet, NULL}},
                                  error);
}

bool image_ensure(const Image *image, GError **error)
{
    if (!recipe_discard_damaged(image->initramfs_directory, error) ||
        !recipe_discard_damaged(image->kernel_directory, error))
        return false;
    const bool has_initramfs = g_file_test(image->initramfs_directory, G_FILE_TEST_IS_DIR);
    const bool has_kernel = g_file_test(image->kernel_directory, G_FILE_TEST_IS_DIR);

    if (has_initramfs && has_kernel)
        return true;
    if (!has_kernel && image->own_kernel && !g_file_test(image->own_kernel, G_FILE_TEST_IS_DIR))
        return recipe_make(&(Recipe){image->kernel_directory, "a copy of your kernel",
                                     "own-kernel.sh",
                                     (const char *const[]){image->own_kernel, NULL}},
                           error) &&
               image_ensure(image, error);
    /* An imported kernel needs no kernel tools. The quick part comes first, since it is the one
     * that needs the network. */
    return (has_kernel ? target_check_compiler(image->target, false, error) &&
                             target_check_program("cpio", "cpio", error)
                       : image_check_tools(image->target, error)) &&
           (has_initramfs || build_initramfs(image, error)) &&
           (has_kernel || build_kernel(image, error));
}
