/* Ends as its argument says. Until their last moment, those that fail look as if they will pass. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    const char *ending = count > 1 ? arguments[1] : "";
    volatile unsigned long steps = 0;

    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("ok 1 - begun");
    /* Work rather than time, since the guest's clocks go on while QEMU is frozen. */
    while (steps < 30000000 || strcmp(ending, "spins") == 0)
        steps++;
    if (strcmp(ending, "blocks") == 0)
        pause();
    puts(strcmp(ending, "fails_point") == 0 ? "not ok 2\n1..2" : "ok 2\n1..2");
    return strcmp(ending, "fails_status") == 0;
}
