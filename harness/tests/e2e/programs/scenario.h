/* For test programs that play one of several scenarios, named by their first argument. */
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A function that keeps its own frame, and an end for one that must not make a tail call. */
#define FRAME __attribute__((noipa))
#define STAY() __asm__ volatile("")

typedef struct {
    const char *name;
    void (*play)(void);
} Scenario;

#define SCENARIO(name) {#name, name}

#define SCENARIOS(...)                                                       \
    int main(int count, char **arguments)                                    \
    {                                                                        \
        static const Scenario all[] = {__VA_ARGS__};                         \
                                                                             \
        for (size_t i = 0; count > 1 && i < sizeof all / sizeof *all; i++) { \
            if (strcmp(all[i].name, arguments[1]) == 0) {                    \
                all[i].play();                                               \
                return 0;                                                    \
            }                                                                \
        }                                                                    \
        return 2;                                                            \
    }

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(3)))

static inline pthread_t start_thread(void *(*run)(void *), void *data)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, run, data) == 0);
    return thread;
}
