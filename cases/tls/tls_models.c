/* All four TLS models give each thread its own variable, also in a library that is loaded after
 * the thread has started. Only the two exec models promise a distance that a JIT may inline. */
#include "thread_register.h"

#include <archrig/tap.h>
#include <dlfcn.h>
#include <pthread.h>

enum {
    MODELS = 4,
    FIRST_EXEC_MODEL = 2,
    THREADS = 3 /* one from before dlopen, one from after it, and the main one */
};

typedef struct {
    const char *name, *symbol;
    long *(*address)(void);
} Model;

typedef struct {
    pthread_t thread;
    bool is_right[MODELS];
    uintptr_t distance[MODELS];
} View;

static __thread long local_exec __attribute__((tls_model("local-exec"))) = 4;

static long *local_exec_address(void)
{
    return &local_exec;
}

/* The variable of each starts as its position here, counted from 1. */
static Model models[MODELS] = {{"global-dynamic", "global_dynamic_address", NULL},
                               {"local-dynamic", "local_dynamic_address", NULL},
                               {"initial-exec", "initial_exec_address", NULL},
                               {"local-exec", NULL, local_exec_address}};
static pthread_barrier_t in_step;

static void *look(void *data)
{
    View *view = data;

    pthread_barrier_wait(&in_step);
    for (int i = 0; i < MODELS; i++) {
        long *variable = models[i].address();

        view->is_right[i] = *variable == i + 1;
        view->distance[i] = (uintptr_t)variable - thread_register();
        *variable = (long)view + i;
    }
    pthread_barrier_wait(&in_step);
    for (int i = 0; i < MODELS; i++)
        view->is_right[i] &= *models[i].address() == (long)view + i;
    return NULL;
}

static void start(View *view)
{
    if (pthread_create(&view->thread, NULL, look, view) != 0)
        tap_bail_out("cannot start a thread");
}

static void load_plugin(void)
{
    void *plugin = dlopen("libplugin.so", RTLD_NOW);

    for (int i = 0; i < MODELS; i++)
        if (!plugin || (models[i].symbol && !(models[i].address = dlsym(plugin, models[i].symbol))))
            tap_bail_out("%s", dlerror());
}

int main(void)
{
    View early, late, own;

    tap_plan(2 * MODELS - FIRST_EXEC_MODEL);
    pthread_barrier_init(&in_step, NULL, THREADS);
    start(&early);
    load_plugin();
    start(&late);
    look(&own);
    pthread_join(early.thread, NULL);
    pthread_join(late.thread, NULL);
    for (int i = 0; i < MODELS; i++)
        tap_ok(early.is_right[i] && late.is_right[i] && own.is_right[i],
               "%s: every thread starts with the initial value, and keeps its own", models[i].name);
    for (int i = FIRST_EXEC_MODEL; i < MODELS; i++)
        tap_ok(early.distance[i] == own.distance[i] && late.distance[i] == own.distance[i],
               "%s: it is %ld bytes from the thread register in every thread", models[i].name,
               (long)own.distance[i]);
    return tap_done();
}
