#include "results/prune.h"

#include "base/files.h"
#include "results/store.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

static int compare_newest_first(const void *left, const void *right)
{
    return strverscmp(*(char *const *)right, *(char *const *)left);
}

bool results_prune(unsigned kept, GError **error)
{
    if (!g_file_test(RESULTS_PARENT, G_FILE_TEST_IS_DIR))
        return true;
    g_autoptr(GPtrArray) names = files_list(RESULTS_PARENT, error);
    unsigned runs = 0;

    if (!names)
        return false;
    g_ptr_array_sort(names, compare_newest_first);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(RESULTS_PARENT, names->pdata[i], NULL);
        g_autofree char *attempts = g_build_filename(path, RESULTS_ATTEMPTS, NULL);

        if (!g_regex_match_simple("^\\d{8}-\\d{6}(-\\d+)?$", names->pdata[i], G_REGEX_RAW, 0) ||
            g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            continue;
        g_auto(Descriptor) file = open(attempts, O_RDONLY | O_CLOEXEC);

        if (file >= 0 && ++runs > kept && flock(file, LOCK_SH | LOCK_NB) == 0 &&
            !files_remove_tree(path))
            return fail_errno(error, ERROR_HARNESS, "remove %s", path);
    }
    return true;
}
