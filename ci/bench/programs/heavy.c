/* Long computation, heavy forking, much output or many files, as its argument says. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* A sieve, so that memory counts as well as arithmetic. */
static int compute(void)
{
    static volatile uint8_t is_composite[4 << 20];
    unsigned primes = 0;

    for (unsigned round = 0; round < 10; round++) {
        primes = 0;
        for (unsigned number = 2; number < sizeof is_composite; number++) {
            if (is_composite[number])
                continue;
            primes++;
            for (unsigned multiple = 2 * number; multiple < sizeof is_composite; multiple += number)
                is_composite[multiple] = 1;
        }
    }
    return primes != 295947;
}

static int fork_often(void)
{
    for (unsigned i = 0; i < 500; i++) {
        const pid_t child = fork();

        if (child == 0)
            _exit(0);
        if (child < 0 || waitpid(child, NULL, 0) != child)
            return 1;
    }
    return 0;
}

static int write_100_megabytes(void)
{
    char line[100];

    memset(line, 'x', sizeof line);
    line[sizeof line - 1] = '\n';
    for (unsigned i = 0; i < 1000 * 1000; i++)
        fwrite(line, sizeof line, 1, stdout);
    return fflush(stdout) != 0;
}

static int read_files(void)
{
    for (unsigned i = 0; i < 10000; i++) {
        char text[1024];

        snprintf(text, sizeof text, "data/%u", i);
        const int file = open(text, O_RDONLY);

        if (file < 0 || read(file, text, sizeof text) <= 0 || close(file) != 0)
            return 1;
    }
    return 0;
}

int main(int count, char **arguments)
{
    const char *work = count == 2 ? arguments[1] : "";

    return strcmp(work, "compute") == 0  ? compute()
           : strcmp(work, "fork") == 0   ? fork_often()
           : strcmp(work, "output") == 0 ? write_100_megabytes()
                                         : read_files();
}
