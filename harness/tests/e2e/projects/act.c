/* Does what its arguments say, two at a time, and fails at the first that does not hold. */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern char **environ;

static bool has_variable(const char *assignment)
{
    for (char **variable = environ; *variable; variable++)
        if (strcmp(*variable, assignment) == 0)
            return true;
    return false;
}

static bool append_to(const char *path)
{
    FILE *file = fopen(path, "a");

    return file && fputs("written\n", file) >= 0 && fclose(file) == 0;
}

static bool act(const char *verb, const char *object)
{
    if (strcmp(verb, "exit") == 0)
        exit((int)strtol(object, NULL, 10));
    if (strcmp(verb, "raise") == 0)
        return raise((int)strtol(object, NULL, 10)) == 0;
    if (strcmp(verb, "sleep") == 0)
        return sleep((unsigned)strtoul(object, NULL, 10)) == 0;
    if (strcmp(verb, "say") == 0)
        return puts(object) >= 0;
    if (strcmp(verb, "warn") == 0)
        return fputs(object, stderr) >= 0;
    if (strcmp(verb, "has") == 0)
        return has_variable(object);
    if (strcmp(verb, "lacks") == 0)
        return !getenv(object);
    if (strcmp(verb, "sees") == 0)
        return access(object, R_OK) == 0;
    if (strcmp(verb, "misses") == 0)
        return access(object, F_OK) != 0;
    return strcmp(verb, "write") == 0 && append_to(object);
}

int main(int count, char **arguments)
{
    for (int i = 1; i + 1 < count; i += 2)
        if (!act(arguments[i], arguments[i + 1]))
            return 1;
    return count % 2 == 0;
}
