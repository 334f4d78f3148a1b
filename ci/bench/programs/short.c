/* A short test: a little work, a few calls into the C library, and TAP. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The benchmark rewrites the digits, to make programs that differ. */
static const char stamp[] = "variant-stamp-000000000000";

static int compare(const void *left, const void *right)
{
    return *(const char *)left - *(const char *)right;
}

int main(void)
{
    char *sorted = strdup(stamp);

    if (!sorted)
        return 1;
    qsort(sorted, strlen(sorted), 1, compare);
    printf("1..1\n%s 1 - %s\n", sorted[0] == '-' ? "ok" : "not ok", stamp);
    free(sorted);
    return 0;
}
