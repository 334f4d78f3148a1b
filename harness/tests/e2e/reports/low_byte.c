/* Takes a word's first byte for its lowest, and so never ends on a big-endian target. */
#include <stdio.h>

static volatile unsigned flag = 1;

__attribute__((noinline)) static void await_flag(void)
{
    while (*(volatile unsigned char *)&flag == 0) {
    }
}

int main(void)
{
    puts("1..1");
    await_flag();
    puts("ok 1 - the flag is seen");
    return 0;
}
