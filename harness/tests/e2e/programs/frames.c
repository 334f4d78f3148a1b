/* Calls functions with many kinds of frame, so that samples land in every prologue and epilogue. */
#include "scenario.h"

#include <alloca.h>

static volatile size_t size = 24;

FRAME static int callee_comparing(const void *left, const void *right)
{
    return *(const char *)left - *(const char *)right;
}

FRAME static size_t callee_with_alloca(void)
{
    char *text = memset(alloca(size), 'a', size);

    return strnlen(text, size);
}

FRAME static size_t callee_with_tail_call(void)
{
    return callee_with_alloca();
}

FRAME static int callee_with_large_frame(void)
{
    char large[70000];

    large[0] = large[1] = (char)size;
    qsort(large, 2, 1, callee_comparing);
    return large[0] + 1;
}

FRAME static void work(void)
{
    for (int round = 0; round < 50000; round++)
        CHECK(callee_with_tail_call() == size && callee_with_large_frame() > 0);
}

int main(void)
{
    work();
    STAY();
    return 0;
}
