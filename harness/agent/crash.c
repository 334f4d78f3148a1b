#include "agent/crash.h"

#include "agent/capture.h"
#include "agent/children.h"
#include "agent/facts.h"
#include "agent/system.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Death tests crash children by the hundred, and must not pay for a capture each time. */
enum {
    MAX_CHILD_CAPTURES = 16,
    MAX_CHILD_BYTES = 64 << 20,
    MAX_NOTE_SIZE = 1 << 20
};

static const struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "/crashes"};
static int listener = -1;
static unsigned child_captures;
static uint64_t child_bytes;

typedef struct {
    char pid[16];
    struct iovec text;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr header;
} Report;

static void report_init(Report *report)
{
    *report = (Report){.text = {report->pid, sizeof report->pid - 1}};
    report->header = (struct msghdr){.msg_iov = &report->text,
                                     .msg_iovlen = 1,
                                     .msg_control = report->control,
                                     .msg_controllen = sizeof report->control};
}

void crash_listen(void)
{
    listener = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    REQUIRE(listener >= 0 && bind(listener, &address, sizeof address) == 0, "listen for crashes");
    write_file("/proc/sys/kernel/core_pattern", "|/init " CRASH_HELPER_ARGUMENT " %p");
    write_file("/proc/sys/kernel/core_pipe_limit", "64"); /* with 0 the kernel does not wait */
    write_file("/proc/sys/fs/suid_dumpable", "2");
}

int crash_helper(const char *pid)
{
    const int sender = socket(AF_UNIX, SOCK_DGRAM, 0), core = STDIN_FILENO;
    Report report;

    report_init(&report);
    memcpy(report.pid, pid, strnlen(pid, sizeof report.pid - 1));
    struct cmsghdr *rights = (struct cmsghdr *)report.control;

    *rights = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof core), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &core, sizeof core);
    return connect(sender, &address, sizeof address) != 0 || sendmsg(sender, &report.header, 0) < 0;
}

void crash_start_job(void)
{
    child_captures = 0;
    child_bytes = 0;
}

int crash_descriptor(void)
{
    return listener;
}

/* Returns the pipe of the next pending dump, or -1. */
static int receive_dump(pid_t *pid)
{
    Report report;
    int core = -1;

    report_init(&report);
    if (recvmsg(listener, &report.header, MSG_CMSG_CLOEXEC) > 0 && CMSG_FIRSTHDR(&report.header))
        memcpy(&core, CMSG_DATA((struct cmsghdr *)report.control), sizeof core);
    *pid = (pid_t)strtol(report.pid, NULL, 10);
    return core;
}

/* The next bytes of the dump, valid until the next call; NULL if it ends before them. */
static const uint8_t *take(int core, size_t length)
{
    static uint8_t *bytes;

    bytes = resize_array(bytes, length, 1);
    for (size_t have = 0; have < length;) {
        const ssize_t got = read(core, bytes + have, length - have);

        if (got <= 0)
            return NULL;
        have += (size_t)got;
    }
    return bytes;
}

/* Reads up to the notes, which the first program header describes. Returns their size. */
static uint64_t find_notes(int core, bool *is_64_bit)
{
    union {
        Elf32_Ehdr narrow;
        Elf64_Ehdr wide;
        uint8_t bytes[sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr)];
    } start;
    const uint8_t *bytes = take(core, sizeof start);
    Elf32_Phdr narrow;
    Elf64_Phdr wide;

    if (!bytes)
        return 0;
    memcpy(&start, bytes, sizeof start);
    memcpy(&narrow, start.bytes + sizeof start.narrow, sizeof narrow);
    memcpy(&wide, start.bytes + sizeof start.wide, sizeof wide);
    *is_64_bit = start.bytes[EI_CLASS] == ELFCLASS64;
    if (!take(core, (size_t)(*is_64_bit ? wide.p_offset : narrow.p_offset) - sizeof start))
        return 0;
    return *is_64_bit ? wide.p_filesz : narrow.p_filesz;
}

static size_t padded(uint32_t size)
{
    return ((size_t)size + 3) & ~(size_t)3;
}

/* Notes come thread by thread, each led by its status, and the crashed thread is first. */
static void send_registers(pid_t pid, int core)
{
    bool is_64_bit = false;
    uint64_t left = find_notes(core, &is_64_bit);
    const size_t tid_at = is_64_bit ? 32 : 24, registers_at = is_64_bit ? 112 : 72;
    const size_t after_registers = is_64_bit ? 8 : 4;
    Task task = {.pid = pid};

    for (const uint8_t *bytes; left > 0 && (bytes = take(core, sizeof(Elf32_Nhdr)));) {
        Elf32_Nhdr note;

        memcpy(&note, bytes, sizeof note);
        const size_t size = padded(note.n_namesz) + padded(note.n_descsz);

        if (size > MAX_NOTE_SIZE || size + sizeof note > left || !(bytes = take(core, size)))
            return;
        left -= size + sizeof note;
        bytes += padded(note.n_namesz);
        if (note.n_type == NT_PRSTATUS) {
            memcpy(&task.tid, bytes + tid_at, sizeof task.tid);
            facts_send(task, "registers", bytes + registers_at,
                       note.n_descsz - registers_at - after_registers);
        } else if (note.n_type == NT_PRFPREG) {
            facts_send(task, "fp-registers", bytes, note.n_descsz);
        } else if (note.n_type == NT_SIGINFO) {
            int signal;

            memcpy(&signal, bytes, sizeof signal);
            facts_send(task, "siginfo", bytes, note.n_descsz);
            facts_send_text(task, "signal", signal_name(signal));
        }
    }
}

void crash_capture_pending(void)
{
    pid_t pid;
    const int core = receive_dump(&pid);

    if (core < 0)
        return;
    if (pid == children_leader())
        capture_crash(pid, send_registers, core);
    else if (child_captures++ < MAX_CHILD_CAPTURES && child_bytes < MAX_CHILD_BYTES)
        child_bytes += capture_crash(pid, send_registers, core);
    close(core);
}

void crash_discard_pending(void)
{
    pid_t pid;

    for (int core; (core = receive_dump(&pid)) >= 0;)
        close(core);
}
