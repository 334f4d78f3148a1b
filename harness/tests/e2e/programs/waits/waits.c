/* Waits of many kinds that nothing ends. */
#define _GNU_SOURCE
#include "../scenario.h"

#include <arpa/inet.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

static pthread_mutex_t ring[3] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER,
                                  PTHREAD_MUTEX_INITIALIZER};
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t index_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t work_ready = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t all_holding;

FRAME static void take(pthread_mutex_t *lock)
{
    pthread_mutex_lock(lock);
    STAY();
}

static void *hold_and_take_next(void *own)
{
    take(own);
    pthread_barrier_wait(&all_holding);
    take(&ring[((pthread_mutex_t *)own - ring + 1) % 3]);
    return NULL;
}

static void three_locks(void)
{
    pthread_barrier_init(&all_holding, NULL, 3);
    start_thread(hold_and_take_next, &ring[1]);
    start_thread(hold_and_take_next, &ring[2]);
    hold_and_take_next(&ring[0]);
}

static void *tick(void *unused)
{
    while (usleep(20000) == 0)
        continue;
    return unused;
}

static void three_locks_and_a_ticker(void)
{
    start_thread(tick, NULL);
    three_locks();
}

static void relock(void)
{
    take(&table_lock);
    take(&table_lock);
}

static void relock_under_watchdog(void)
{
    alarm(600);
    relock();
}

static void *take_and_leave(void *lock)
{
    take(lock);
    return NULL;
}

static void owner_exited(void)
{
    pthread_join(start_thread(take_and_leave, &table_lock), NULL);
    take(&table_lock);
}

static void join_while_holding(void)
{
    take(&table_lock);
    pthread_join(start_thread(take_and_leave, &table_lock), NULL);
}

static void fork_while_holding(void)
{
    take(&table_lock);
    if (fork() == 0)
        take(&table_lock);
    wait(NULL);
}

FRAME static void *write_index(void *unused)
{
    take(&table_lock);
    pthread_barrier_wait(&all_holding);
    pthread_rwlock_wrlock(&index_lock);
    return unused;
}

static void rwlock_cycle(void)
{
    pthread_barrier_init(&all_holding, NULL, 2);
    pthread_rwlock_wrlock(&index_lock);
    start_thread(write_index, NULL);
    pthread_barrier_wait(&all_holding);
    take(&table_lock);
}

FRAME static void *await_work(void *unused)
{
    pthread_mutex_lock(&table_lock);
    pthread_cond_wait(&work_ready, &table_lock);
    return unused;
}

FRAME static void *idle_in_pool(void *pool)
{
    sem_wait(pool);
    return NULL;
}

static void lost_wakeup(void)
{
    static sem_t pool;

    sem_init(&pool, 0, 0);
    start_thread(idle_in_pool, &pool);
    pthread_join(start_thread(await_work, NULL), NULL);
}

static void lost_wakeup_and_a_ticker(void)
{
    start_thread(tick, NULL);
    lost_wakeup();
}

FRAME static void read_reply(int from)
{
    char byte;

    CHECK(read(from, &byte, 1) == 1);
}

static void own_pipe(void)
{
    int ends[2];

    CHECK(pipe(ends) == 0);
    read_reply(ends[0]);
}

FRAME static void poll_pipe(void)
{
    int ends[2];

    CHECK(pipe(ends) == 0);
    poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, -1);
    STAY();
}

FRAME static void await_either(int one, int other)
{
    fd_set readable;

    FD_ZERO(&readable);
    FD_SET(one, &readable);
    FD_SET(other, &readable);
    select(FD_SETSIZE, &readable, NULL, NULL, NULL);
    STAY();
}

static void select_pipes(void)
{
    int ends[2];

    CHECK(pipe(ends) == 0);
    await_either(ends[0], dup2(ends[0], 70));
}

static void select_timer(void)
{
    const int timer = timerfd_create(CLOCK_MONOTONIC, 0);

    CHECK(timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = 100}, NULL) == 0);
    await_either(timer, timer);
}

static void watch_input(int loop, int watched)
{
    CHECK(epoll_ctl(loop, EPOLL_CTL_ADD, watched, &(struct epoll_event){.events = EPOLLIN}) == 0);
}

FRAME static void run_loop(int loop)
{
    epoll_wait(loop, &(struct epoll_event){0}, 1, -1);
    STAY();
}

static void epoll_child(void)
{
    const int loop = epoll_create1(0);
    int ends[2];

    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    if (fork() == 0)
        read_reply(ends[1]);
    close(ends[1]);
    watch_input(loop, ends[0]);
    run_loop(loop);
}

static void epoll_many(void)
{
    const int loop = epoll_create1(0);

    for (int i = 0; i < 10; i++)
        watch_input(loop, eventfd(0, 0));
    run_loop(loop);
}

FRAME static void take_semaphore(const struct timespec *patience)
{
    semtimedop(semget(IPC_PRIVATE, 1, 0600), &(struct sembuf){.sem_op = -1}, 1, patience);
    STAY();
}

static void semaphore_set(void)
{
    take_semaphore(NULL);
}

static void semaphore_set_for_a_while(void)
{
    take_semaphore(&(struct timespec){.tv_sec = 100});
}

FRAME static void receive_request(int connection)
{
    char byte;

    CHECK(recv(connection, &byte, 1, 0) == 1);
}

static void tcp_peers(void)
{
    const struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(4567), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const int listener = socket(AF_INET, SOCK_STREAM, 0);

    CHECK(bind(listener, (const void *)&address, sizeof address) == 0 && listen(listener, 1) == 0);
    if (fork() == 0)
        receive_request(accept(listener, NULL, NULL));
    const int client = socket(AF_INET, SOCK_STREAM, 0);

    CHECK(connect(client, (const void *)&address, sizeof address) == 0);
    read_reply(client);
}

FRAME static void lock_file(void)
{
    flock(open("/tmp/state", O_RDWR | O_CREAT, 0600), LOCK_EX);
    STAY();
}

static void file_lock(void)
{
    lock_file();
    if (fork() == 0)
        lock_file();
    wait(NULL);
}

FRAME static void stop_self(void)
{
    raise(SIGSTOP);
    STAY();
}

FRAME static void open_fifo(void)
{
    CHECK(open("/tmp/fifo", O_RDONLY) >= 0);
}

/* Its parent waits too, in a sleep that signals do not end. */
static void fifo_after_vfork(void)
{
    CHECK(mkfifo("/tmp/fifo", 0600) == 0);
    /* NOLINTBEGIN(clang-analyzer-*fork,bugprone-unsafe-functions): the child's call is the bug */
    if (vfork() == 0)
        open_fifo();
    /* NOLINTEND(clang-analyzer-*fork,bugprone-unsafe-functions) */
}

/* There are more processes than have their memory read, and the one that matters comes last. */
static void relock_in_a_crowd(void)
{
    for (int i = 0; i < 70; i++)
        if (fork() == 0)
            pause();
    const pid_t last = fork();

    if (last == 0)
        relock();
    waitpid(last, NULL, 0);
}

SCENARIOS(SCENARIO(fifo_after_vfork), SCENARIO(relock_in_a_crowd), SCENARIO(three_locks),
          SCENARIO(three_locks_and_a_ticker), SCENARIO(relock), SCENARIO(relock_under_watchdog),
          SCENARIO(owner_exited), SCENARIO(join_while_holding), SCENARIO(fork_while_holding),
          SCENARIO(rwlock_cycle), SCENARIO(lost_wakeup), SCENARIO(lost_wakeup_and_a_ticker),
          SCENARIO(own_pipe), SCENARIO(poll_pipe), SCENARIO(tcp_peers), SCENARIO(file_lock),
          SCENARIO(stop_self), SCENARIO(select_pipes), SCENARIO(select_timer),
          SCENARIO(epoll_child), SCENARIO(epoll_many), SCENARIO(semaphore_set),
          SCENARIO(semaphore_set_for_a_while))
