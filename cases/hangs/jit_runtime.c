/* A runtime that builds its class library, while a collector and a finalizer wait for work.
 * Each argument names a register set to try the optimiser with as well. */
#define _GNU_SOURCE
#include "jit.h"

#include <pthread.h>
#include <semaphore.h>

/* Variables */
enum {
    A,
    B,
    C
};

static Method log_line = {
    .name = "Log.line",
    .body = {{IR_ARGUMENT, .to = A}, {IR_RETURN, .from = A}},
};

/* The only method that ignores what a call returns. */
static Method fill_table = {
    .name = "Table.fill",
    .body = {{IR_ARGUMENT, .to = A},
             {IR_CONSTANT, .to = B, .constant = 7},
             {IR_CONSTANT, .to = C, .constant = 9},
             {IR_ADD, .to = B, .from = C},
             {IR_CALL, .to = C, .from = A, .callee = &log_line},
             {IR_RETURN, .from = A}},
};

static const int DEAD_IN_FILL_TABLE = 3;

static Method initialize_table = {
    .name = "Table.initialize",
    .body = {{IR_CONSTANT, .to = A, .constant = 64},
             {IR_CALL, .to = A, .from = A, .callee = &fill_table},
             {IR_RETURN, .from = A}},
};

static Method double_size = {
    .name = "Table.double",
    .class_initializer = &initialize_table,
    .body = {{IR_ARGUMENT, .to = A}, {IR_ADD, .to = A, .from = A}, {IR_RETURN, .from = A}},
};

static Method build_library = {
    .name = "Library.build",
    .body = {{IR_ARGUMENT, .to = A},
             {IR_CALL, .to = B, .from = A, .callee = &double_size},
             {IR_CONSTANT, .to = C, .constant = 100000},
             {IR_ADD, .to = B, .from = C},
             {IR_ADD, .to = B, .from = A},
             {IR_RETURN, .from = B}},
};

static sem_t collection_wanted, garbage_found;

static void *run_collector(void *unused)
{
    while (sem_wait(&collection_wanted) != 0)
        continue;
    sem_post(&garbage_found);
    return unused;
}

static void *run_finalizer(void *unused)
{
    while (sem_wait(&garbage_found) != 0)
        continue;
    return unused;
}

static pthread_t start_thread(const char *name, void *(*run)(void *))
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, run, NULL) != 0)
        tap_bail_out("cannot start the %s", name);
    pthread_setname_np(thread, name);
    return thread;
}

static void try_register_set(const char *name)
{
    static const RegisterSet *const sets[] = {&ppc_registers,  &sparc_registers,  &s390_registers,
                                              &i386_registers, &x86_64_registers, NULL};
    const RegisterSet *const *set = sets;
    Instruction body[MAX_INSTRUCTIONS];

    while (*set && strcmp((*set)->name, name) != 0)
        set++;
    tap_ok(*set && optimise(&fill_table, *set, body) == DEAD_IN_FILL_TABLE,
           "with the registers of %s, the dead code goes", name);
}

int main(int count, char **arguments)
{
    sem_init(&collection_wanted, 0, 0);
    sem_init(&garbage_found, 0, 0);
    const pthread_t collector = start_thread("collector", run_collector);
    const pthread_t finalizer = start_thread("finalizer", run_finalizer);

    tap_plan(3 + count);
    jit_start();
    tap_ok(runtime_invoke(&log_line, 5) == 5, "a method compiles and runs");
    tap_ok(runtime_invoke(&build_library, 14) == 100042, "the class library builds");
    tap_ok(fill_table.code && runtime_invoke(&fill_table, 3) == 3,
           "a class was initialized on the way");
    for (int i = 1; i < count; i++)
        try_register_set(arguments[i]);
    sem_post(&collection_wanted);
    tap_ok(pthread_join(collector, NULL) == 0 && pthread_join(finalizer, NULL) == 0,
           "the collector and the finalizer finish");
    return tap_done();
}
