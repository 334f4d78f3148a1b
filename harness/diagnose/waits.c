#include "diagnose/waits.h"

#include <string.h>

void wait_clear(Wait *wait)
{
    g_free(wait->call);
    g_free(wait->text);
    g_free(wait->lock);
}

void wait_describe(SceneThread *thread, WaitKind kind, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_free(thread->wait.text);
    thread->wait.text = g_strdup_vprintf(format, arguments);
    thread->wait.kind = kind;
    va_end(arguments);
}

static void wait_on_timer(SceneThread *thread, const SystemCall *call)
{
    (void)call;
    thread->wait.is_timed = true;
    wait_describe(thread, WAIT_SLEEP, "on a timer");
}

static void wait_on_signal(SceneThread *thread, const SystemCall *call)
{
    (void)call;
    wait_describe(thread, WAIT_OTHER, "for a signal");
}

static void wait_on_child(SceneThread *thread, const SystemCall *call)
{
    const GPtrArray *processes = thread->process->scene->processes;
    const bool is_waitid = strcmp(call->name, "waitid") == 0;
    const bool takes_pid = g_str_has_prefix(call->name, "wait");
    const int32_t wanted = takes_pid ? (int32_t)call->arguments[is_waitid] : 0;

    for (guint i = 0; i < processes->len && !thread->wait.on; i++) {
        const SceneProcess *child = processes->pdata[i];

        if (child->parent == thread->process->pid &&
            (wanted <= 0 || child->pid == (uint32_t)wanted))
            thread->wait.on = scene_main_thread(child);
    }
    if (thread->wait.on)
        wait_describe(thread, WAIT_CHILD, "for its child, %s", thread->wait.on->label);
    else
        wait_describe(thread, WAIT_OTHER, "for a child");
}

static void wait_on_open(SceneThread *thread, const SystemCall *call)
{
    const char *place = capture_text(thread->captured->facts, "wchan");

    (void)call;
    if (strstr(place, "wait_for_partner") || strstr(place, "fifo_open"))
        wait_describe(thread, WAIT_OTHER, "for someone to open the other end of a FIFO");
}

typedef enum {
    NO_TIMEOUT,
    TIMEOUT_POINTER,
    TIMEOUT_NUMBER
} TimeoutKind;

static const struct {
    const char *names;
    void (*decode)(SceneThread *thread, const SystemCall *call);
    TimeoutKind timeout_kind;
    unsigned timeout_argument;
} known_calls[] = {
    {" futex ", wait_on_futex, TIMEOUT_POINTER, 3},
    {" nanosleep clock_nanosleep restart_syscall ", wait_on_timer, NO_TIMEOUT, 0},
    {" pause sigsuspend rt_sigsuspend ", wait_on_signal, NO_TIMEOUT, 0},
    {" rt_sigtimedwait ", wait_on_signal, TIMEOUT_POINTER, 2},
    {" wait4 waitpid waitid vfork clone clone3 ", wait_on_child, NO_TIMEOUT, 0},
    {" read readv write writev recv recvfrom recvmsg send sendto sendmsg accept accept4 connect "
     "splice ",
     wait_on_descriptor, NO_TIMEOUT, 0},
    {" open openat ", wait_on_open, NO_TIMEOUT, 0},
    {" poll ", wait_on_poll, TIMEOUT_NUMBER, 2},
    {" ppoll ", wait_on_poll, TIMEOUT_POINTER, 2},
    {" select pselect6 ", wait_on_select, TIMEOUT_POINTER, 4},
    {" epoll_wait epoll_pwait ", wait_on_epoll, TIMEOUT_NUMBER, 3},
    {" epoll_pwait2 ", wait_on_epoll, TIMEOUT_POINTER, 3},
    {" flock fcntl fcntl64 ", wait_on_file_lock, NO_TIMEOUT, 0},
    {" semtimedop ", NULL, TIMEOUT_POINTER, 3},
    {" mq_timedreceive mq_timedsend io_getevents ", NULL, TIMEOUT_POINTER, 4},
};

/* The guest sends its tables as lines of "NUMBER NAME". */
static char *name_call(const SceneProcess *process, const char *number)
{
    const char *table =
        capture_text(process->scene->capture->facts,
                     process->space->arch->word_size == 8 ? "syscalls64" : "syscalls32");
    g_autofree char *lines = g_strconcat("\n", table, NULL);
    g_autofree char *start = g_strconcat("\n", number, " ", NULL);
    const char *found = strstr(lines, start);

    if (!found)
        return g_strconcat("system call ", number, NULL);
    found += strlen(start);
    GString *name = g_string_new_len(found, (gssize)strcspn(found, "\n"));

    g_string_replace(name, "_time64", "", 1);
    g_string_replace(name, "_newselect", "select", 1);
    return g_string_free(name, FALSE);
}

static void rename_call(SceneThread *thread, SystemCall *call, const char *name)
{
    g_free(thread->wait.call);
    call->name = thread->wait.call = g_strdup(name);
}

/* Some 32-bit systems pass all socket calls through one, with the arguments in memory. */
static void unwrap_socket_call(SceneThread *thread, SystemCall *call)
{
    static const char *const names[] = {
        [3] = "connect",   [5] = "accept",   [9] = "send",     [10] = "recv",   [11] = "sendto",
        [12] = "recvfrom", [16] = "sendmsg", [17] = "recvmsg", [18] = "accept4"};
    const uint64_t which = call->arguments[0];

    if (which < G_N_ELEMENTS(names) && names[which] &&
        space_word(thread->process->space, call->arguments[1], &call->arguments[0]))
        rename_call(thread, call, names[which]);
}

/* The same for System V's semaphores and queues. */
static void unwrap_ipc_call(SceneThread *thread, SystemCall *call)
{
    static const char *const names[] = {
        [1] = "semop", [4] = "semtimedop", [11] = "msgsnd", [12] = "msgrcv"};
    const uint16_t which = (uint16_t)call->arguments[0];

    if (which < G_N_ELEMENTS(names) && names[which])
        rename_call(thread, call, names[which]);
    if (!thread->process->space->arch->has_short_ipc_call) /* semtimedop's timeout */
        call->arguments[3] = call->arguments[5];
}

static void decode_call(SceneThread *thread, const char *const *fields)
{
    const uint64_t mask = thread->process->space->arch->word_size == 8 ? UINT64_MAX : UINT32_MAX;
    SystemCall call = {.name = thread->wait.call = name_call(thread->process, fields[0])};

    for (unsigned i = 0; i < CALL_ARGUMENTS; i++)
        call.arguments[i] = g_ascii_strtoull(fields[i + 1], NULL, 16) & mask;
    if (strcmp(call.name, "socketcall") == 0)
        unwrap_socket_call(thread, &call);
    else if (strcmp(call.name, "ipc") == 0)
        unwrap_ipc_call(thread, &call);
    g_autofree char *word = g_strconcat(" ", call.name, " ", NULL);

    wait_describe(thread, WAIT_OTHER, "in the system call %s", call.name);
    for (size_t i = 0; i < G_N_ELEMENTS(known_calls); i++) {
        const uint64_t timeout = call.arguments[known_calls[i].timeout_argument];

        if (!strstr(known_calls[i].names, word))
            continue;
        thread->wait.is_timed =
            known_calls[i].timeout_kind == TIMEOUT_POINTER
                ? timeout != 0
                : known_calls[i].timeout_kind == TIMEOUT_NUMBER && (int32_t)timeout >= 0;
        if (known_calls[i].decode)
            known_calls[i].decode(thread, &call);
    }
}

static void decode_wait(SceneThread *thread)
{
    g_auto(GStrv) fields = g_strsplit(capture_text(thread->captured->facts, "syscall"), " ", 0);
    const uint64_t tracer = g_ascii_strtoull(scene_status(thread, "TracerPid"), NULL, 10);

    if (thread->state == 'T') {
        wait_describe(thread, WAIT_OTHER, "for SIGCONT, having been stopped by a signal");
    } else if (thread->state == 't') {
        thread->wait.on = scene_thread(thread->process->scene, (uint32_t)tracer);
        wait_describe(thread, WAIT_OTHER, "for its tracer%s%s", thread->wait.on ? ", " : "",
                      thread->wait.on ? thread->wait.on->label : "");
    } else if (thread->state == 'S' || thread->state == 'D' || thread->state == 'I') {
        if (g_strv_length(fields) > CALL_ARGUMENTS && fields[0][0] != '-')
            decode_call(thread, (const char *const *)fields);
        else
            wait_describe(thread, WAIT_OTHER, "in the kernel");
    }
}

void waits_decode(Scene *scene)
{
    for (guint i = 0; i < scene->threads->len; i++)
        decode_wait(scene->threads->pdata[i]);
}
