/* An init that only says that it has been reached. */
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    puts("init-is-running");
    fflush(stdout);
    return pause();
}
