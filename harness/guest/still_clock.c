#include "guest/still_clock.h"

#include "base/files.h"

#include <stdint.h>
#include <sys/mman.h>

__asm__(".pushsection .rodata\n"
        "still_clock_start: .incbin \"still-clock.so\"\n"
        "still_clock_end:\n"
        ".popsection");
extern const char still_clock_start[], still_clock_end[];

const char *still_clock_setting(void)
{
    static GMutex mutex;
    static char *setting;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);

    if (setting)
        return setting;
    g_auto(Descriptor) library = memfd_create("still-clock", MFD_CLOEXEC);

    if (library >= 0 && files_write_all(library, still_clock_start,
                                        (uintptr_t)still_clock_end - (uintptr_t)still_clock_start))
        setting = g_strdup_printf("LD_PRELOAD=/proc/%d/fd/%d", getpid(), g_steal_fd(&library));
    return setting;
}
