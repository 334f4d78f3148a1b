#include "agent/health.h"

#include "agent/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

static int kernel_log = -1;

void health_open(void)
{
    kernel_log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    REQUIRE(kernel_log >= 0 && lseek(kernel_log, 0, SEEK_END) >= 0, "open the kernel's log");
}

Health health_check(void)
{
    Health health = {0};
    char record[8192];

    for (;;) {
        const ssize_t length = read(kernel_log, record, sizeof record - 1);

        if (length < 0 && errno == EPIPE)
            continue; /* the log has wrapped */
        if (length <= 0)
            return health;
        record[length] = '\0';
        health.out_of_memory |= strstr(record, "Out of memory") != NULL;
        health.kernel_fault |=
            LOG_PRI(strtol(record, NULL, 10)) <= LOG_ERR || strstr(record, ";WARNING:") != NULL;
    }
}
