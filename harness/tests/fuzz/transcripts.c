#include "tests/fuzz/transcripts.h"

#include "diagnose/arch.h"
#include "target/registry.h"
#include "wire/job.h"

#include <string.h>

enum {
    PID = 2,
    CODE = 0x10000,
    STACK = 0x20000,
    MEMORY_WORDS = 24
};

typedef struct {
    WireWriter writer;
    const Arch *arch;
    bool is_big_endian;
} Transcript;

static void put_numbers(Transcript *transcript, WireType type, uint32_t first, uint32_t second)
{
    wire_begin(&transcript->writer, type);
    wire_put_u32(&transcript->writer, first);
    wire_put_u32(&transcript->writer, second);
    wire_end(&transcript->writer);
}

static void put_fact(Transcript *transcript, uint32_t pid, uint32_t tid, const char *name,
                     const void *bytes, size_t length)
{
    wire_begin(&transcript->writer, WIRE_FACT);
    wire_put_u32(&transcript->writer, pid);
    wire_put_u32(&transcript->writer, tid);
    wire_put_string(&transcript->writer, name);
    wire_put_bytes(&transcript->writer, bytes, length);
    wire_end(&transcript->writer);
}

static void put_text(Transcript *transcript, uint32_t pid, uint32_t tid, const char *name,
                     const char *text)
{
    put_fact(transcript, pid, tid, name, text, strlen(text));
}

/* Words that point into the stack, but for one that points into the code. */
static GByteArray *make_words(const Transcript *transcript, unsigned count, unsigned code_index)
{
    GByteArray *words = g_byte_array_new();

    for (unsigned i = 0; i < count; i++)
        fuzz_put_word(words, transcript->arch->word_size, transcript->is_big_endian,
                      i == code_index ? CODE + 8 : STACK + 8 * (i % MEMORY_WORDS));
    return words;
}

static GByteArray *make_registers(const Transcript *transcript)
{
    return make_words(transcript, arch_register_count(transcript->arch), transcript->arch->pc_word);
}

static void end_with_stack(Transcript *transcript)
{
    g_autoptr(GByteArray) stack = make_words(transcript, MEMORY_WORDS, 3);

    wire_put_u64(&transcript->writer, STACK);
    wire_put_bytes(&transcript->writer, stack->data, stack->len);
    wire_end(&transcript->writer);
}

static void put_process(Transcript *transcript)
{
    static const char calls[] = "1 futex\n2 read\n3 wait4\n4 poll\n5 flock\n6 nanosleep\n";

    put_text(transcript, 0, 0, transcript->arch->word_size == 8 ? "syscalls64" : "syscalls32",
             calls);
    put_text(transcript, 0, 0, "streams", "10 11 12");
    put_text(transcript, 0, 0, "timer_list",
             " #0: <0>, hrtimer_wakeup, S:01\n # expires at 9-9 nsecs [in 5000 to 5000 nsecs]\n");
    put_text(transcript, 0, 0, "locks",
             "1: FLOCK  ADVISORY  WRITE 2 00:01:7 0 EOF\n1: -> FLOCK  ADVISORY  WRITE 2 00:01:7 0 "
             "EOF\n");
    put_text(transcript, 0, 0, "net/tcp",
             "sl\n 0: 0100007F:0050 0100007F:0051 01 0:0 00:0 0 1000 0 14 1\n");
    put_text(transcript, 0, 0, "net/unix", "Num\n0: 2 0 10000 0001 01 15 /tmp/s\n");
    put_text(transcript, PID, 0, "maps",
             transcript->arch->word_size == 8
                 ? "10000-11000 r-xp 0 0:0 0\n20000-21000 rw-p 0 0:0 0 [stack]\n"
                   "100000000-100001000 r-xp 0 0:0 0 [vdso]\n"
                 : "10000-11000 r-xp 0 0:0 0\n20000-21000 rw-p 0 0:0 0 [stack]\n");
    put_text(transcript, PID, 0, "perf-map", "10000 20 pthread_mutex_lock\n");
    put_text(transcript, PID, 0, "descriptors",
             "1 w pipe:[11]\n3 r pipe:[13]\n4 b socket:[14]\n5 b socket:[15]\n");
    wire_begin(&transcript->writer, WIRE_MEMORY);
    wire_put_u32(&transcript->writer, PID);
    end_with_stack(transcript);
}

/* With no `call`, it is running. */
static void put_thread(Transcript *transcript, uint32_t tid, const char *call)
{
    g_autoptr(GByteArray) registers = make_registers(transcript);
    g_autofree char *status = g_strdup_printf(
        "Name:\ta\nState:\t%c\nPPid:\t1\nTracerPid:\t0\nSigCgt:\t0\n", call ? 'S' : 'R');

    put_text(transcript, PID, tid, "status", status);
    put_text(transcript, PID, tid, "syscall", call ? call : "running");
    put_fact(transcript, PID, tid, "registers", registers->data, registers->len);
    if (call)
        return;
    put_text(transcript, PID, tid, "stat-before", "2 (a) R 1 2 2 0 -1 0 0 0 0 0 10 1 0");
    put_text(transcript, PID, tid, "stat", "2 (a) R 1 2 2 0 -1 0 0 0 0 0 90 1 0");
    for (uint32_t round = 0; round < 2; round++) {
        wire_begin(&transcript->writer, WIRE_SAMPLE);
        wire_put_u32(&transcript->writer, PID);
        wire_put_u32(&transcript->writer, tid);
        wire_put_u32(&transcript->writer, round);
        wire_put_bytes(&transcript->writer, registers->data, registers->len);
        end_with_stack(transcript);
    }
}

static void put_capture(Transcript *transcript, WireCaptureReason reason, uint32_t variant)
{
    static const char *const calls[] = {
        "2 0x3 0 0 0 0 0 0x20000 0x10008",   "2 0x4 0 0 0 0 0 0x20000 0x10008",
        "3 0x2 0 0 0 0 0 0x20000 0x10008",   "4 0x20000 0x2 0xffffffff 0 0 0 0x20000 0x10008",
        "5 0x3 0x2 0 0 0 0 0x20000 0x10008", "6 0x20000 0 0 0 0 0 0x20000 0x10008"};

    put_numbers(transcript, WIRE_CAPTURE_BEGIN, reason, PID);
    put_process(transcript);
    put_thread(transcript, PID,
               reason == WIRE_CAPTURE_STUCK ? calls[variant % G_N_ELEMENTS(calls)] : NULL);
    if (reason == WIRE_CAPTURE_STUCK)
        put_thread(transcript, PID + 1, "1 0x20000 0x80 0x2 0 0 0 0x20000 0x10008");
    if (reason == WIRE_CAPTURE_CRASH || reason == WIRE_CAPTURE_CHILD_CRASH) {
        g_autoptr(GByteArray) info = g_byte_array_new();

        for (unsigned i = 0; i < 6; i++)
            fuzz_put_word(info, sizeof(int32_t), transcript->is_big_endian, 1);
        put_text(transcript, PID, PID, "signal", "SIGSEGV");
        put_fact(transcript, PID, PID, "siginfo", info->data, info->len);
    }
    put_numbers(transcript, WIRE_CAPTURE_END, 2, 100);
}

static void add_transcript(GPtrArray *seeds, uint32_t number, WireCaptureReason reason,
                           WireExitKind end)
{
    const Target *target = fuzz_target(number);
    Transcript transcript = {{0}, arch_of_kernel(target), target->facts.is_big_endian};
    WireWriter *writer = &transcript.writer;

    wire_put_u32(writer, number);
    put_numbers(&transcript, WIRE_STARTED, 0, 0);
    put_numbers(&transcript, WIRE_TICK, 0, 1000);
    wire_begin(writer, WIRE_OUTPUT);
    wire_put_u32(writer, WIRE_STDOUT);
    wire_put_string(writer, "ok 1\n");
    wire_end(writer);
    put_capture(&transcript, reason, number);
    wire_begin(writer, WIRE_EXIT);
    wire_put_exit(writer, &(WireExit){.kind = end, .detail = "SIGSEGV"});
    wire_end(writer);
    fuzz_add_written(seeds, writer);
}

void transcripts_add(GPtrArray *seeds)
{
    for (uint32_t number = 0; number < registry_all()->len; number++) {
        add_transcript(seeds, number, WIRE_CAPTURE_STUCK, WIRE_EXIT_STOPPED);
        add_transcript(seeds, number, WIRE_CAPTURE_LIMIT, WIRE_EXIT_STOPPED);
        add_transcript(seeds, number, WIRE_CAPTURE_CRASH, WIRE_EXIT_SIGNAL);
    }
    add_transcript(seeds, 0, WIRE_CAPTURE_PEEK, WIRE_EXIT_STATUS);
    add_transcript(seeds, 0, WIRE_CAPTURE_CHILD_CRASH, WIRE_EXIT_STATUS);
}
