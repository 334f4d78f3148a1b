/* A futex is 32 bits wide. To wait on a 64-bit counter, give the kernel the half that changes,
 * which is the first only on a little-endian processor. */
#include <archrig/tap.h>
#include <endian.h>
#include <errno.h>
#include <linux/futex.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

static uint64_t events;

static uint32_t *lower_half(uint64_t *counter)
{
#ifdef TWIN_FIRST_HALF
    return (uint32_t *)counter;
#else
    return (uint32_t *)counter + (BYTE_ORDER == BIG_ENDIAN);
#endif
}

/* Returns whether the kernel saw at once that the counter had moved on. */
__attribute__((noipa)) static bool wait_for_change(uint64_t seen)
{
    return syscall(SYS_futex, lower_half(&events), FUTEX_WAIT_PRIVATE, (uint32_t)seen, NULL) < 0 &&
           errno == EAGAIN;
}

int main(void)
{
    const uint64_t seen = events++;

    tap_plan(1);
    tap_ok(wait_for_change(seen), "an event between the look and the wait is noticed");
    return tap_done();
}
