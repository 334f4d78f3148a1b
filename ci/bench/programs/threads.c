/* Two threads that share a counter correctly, for as many rounds as the argument says.
 * With none, it prints how many rounds take 20 ms by the guest's clock. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long rounds = 20000, total;

static void *count_up(void *unused)
{
    for (long round = 0; round < rounds; round++) {
        for (volatile unsigned step = 0; step < 200; step++)
            continue;
        pthread_mutex_lock(&lock);
        total++;
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

int main(int count, char **arguments)
{
    const clock_t start = clock();
    pthread_t other;

    rounds = count > 1 ? strtol(arguments[1], NULL, 10) : rounds;
    if (pthread_create(&other, NULL, count_up, NULL) != 0)
        return 1;
    count_up(NULL);
    pthread_join(other, NULL);
    if (count == 1)
        printf("%.0f\n", 0.02 * (double)rounds * CLOCKS_PER_SEC / (double)(clock() - start));
    return total != 2 * rounds;
}
