#include "image/own_kernel.h"

#include "base/files.h"

#include <string.h>
#include <sys/stat.h>

/* Reading a whole kernel tree would take seconds, and looking at it takes a fraction of one. */
static bool add_tree(const char *directory, Hasher *hasher, GError **error)
{
    g_autoptr(GPtrArray) names = files_list(directory, error);

    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(directory, names->pdata[i], NULL);
        struct stat status;

        if (strcmp(names->pdata[i], ".git") == 0 || lstat(path, &status) != 0)
            continue;
        if (S_ISDIR(status.st_mode) && !add_tree(path, hasher, error))
            return false;
        if (!S_ISDIR(status.st_mode)) {
            hasher_add_string(hasher, path);
            hasher_add(hasher, &status.st_ctim, sizeof status.st_ctim);
        }
    }
    return names != NULL;
}

bool own_kernel_identify(const Target *target, const char *path, Hasher *hasher, GError **error)
{
    g_autofree char *mark = g_build_filename(path, "init/Kconfig", NULL);
    g_autoptr(ElfInfo) info = elf_has_magic(path) ? elf_info_read(path, NULL) : NULL;

    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return g_file_test(mark, G_FILE_TEST_EXISTS)
                   ? add_tree(path, hasher, error)
                   : fail(error, ERROR_USAGE, "--kernel: %s is not a Linux source tree", path);
    if (info && (info->abi.machine != target->kernel.elf_machine ||
                 info->abi.is_big_endian != target->facts.is_big_endian)) {
        g_autofree char *kind = elf_abi_describe(&info->abi);

        return fail(
            error, ERROR_USAGE,
            "--kernel: %s is a %s kernel, which %s does not boot; choose its target with -t", path,
            kind, target->name);
    }
    return hasher_add_file(hasher, path, NULL, error);
}
