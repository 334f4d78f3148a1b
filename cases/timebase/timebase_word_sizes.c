/* A 64-bit and a 32-bit program on one machine read the same counter. The 32-bit one is a few
 * instructions that print what they read, and this program wraps them in an ELF file. */
#define _GNU_SOURCE
#include "counter.h"

#include <archrig/tap.h>
#include <elf.h>
#include <inttypes.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define NARROW_PROGRAM(text) \
    __asm__(".pushsection .rodata; .balign 4; narrow_start:" text "; narrow_end: .popsection")

#if defined(__powerpc64__)
#define MACHINE EM_PPC
NARROW_PROGRAM("1: mfspr 6, 269; mfspr 7, 268; mfspr 8, 269; cmpw 6, 8; bne 1b;"
               "stwu 6, -16(1); stw 7, 4(1);"
               "li 0, 4; li 3, 1; mr 4, 1; li 5, 8; sc;" /* write */
               "li 0, 1; li 3, 0; sc");                  /* exit */
#elif defined(__sparc__)
#define MACHINE EM_SPARC32PLUS
NARROW_PROGRAM("rd %tick, %g1; sllx %g1, 1, %g1; srlx %g1, 33, %o3; srlx %g1, 1, %g1;"
               "st %o3, [%sp + 64]; st %g1, [%sp + 68];"
               "mov 4, %g1; mov 1, %o0; add %sp, 64, %o1; mov 8, %o2; ta 0x10;" /* write */
               "mov 1, %g1; clr %o0; ta 0x10");                                 /* exit */
#elif defined(__x86_64__)
#define MACHINE EM_386
NARROW_PROGRAM(".code32; rdtsc; push %edx; push %eax;"
               "mov $4, %eax; mov $1, %ebx; mov %esp, %ecx; mov $8, %edx; int $0x80;" /* write */
               "mov $1, %eax; xor %ebx, %ebx; int $0x80; .code64");                   /* exit */
#else
#error "no 32-bit program is known for this processor"
#endif

extern const char narrow_start[] __attribute__((visibility("hidden")));
extern const char narrow_end[] __attribute__((visibility("hidden")));

enum {
    LOAD_ADDRESS = 0x10000000
};

typedef struct {
    Elf32_Ehdr header;
    Elf32_Phdr segment;
    char text[128];
} Program;

static int make_narrow_program(void)
{
    const int file = memfd_create("narrow", MFD_CLOEXEC);
    Program program = {
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32,
                               BYTE_ORDER == BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT},
                   .e_type = ET_EXEC,
                   .e_machine = MACHINE,
                   .e_version = EV_CURRENT,
                   .e_entry = LOAD_ADDRESS + offsetof(Program, text),
                   .e_phoff = offsetof(Program, segment),
                   .e_ehsize = sizeof program.header,
                   .e_phentsize = sizeof program.segment,
                   .e_phnum = 1},
        .segment = {.p_type = PT_LOAD,
                    .p_vaddr = LOAD_ADDRESS,
                    .p_filesz = sizeof program,
                    .p_memsz = sizeof program,
                    .p_flags = PF_R | PF_X}};

    memcpy(program.text, narrow_start, (uintptr_t)narrow_end - (uintptr_t)narrow_start);
    if (write(file, &program, sizeof program) != sizeof program)
        tap_bail_out("cannot write the 32-bit program");
    return file;
}

static uint64_t read_in_narrow_program(int program)
{
    uint64_t ticks;
    int ends[2], status;

    if (pipe(ends) != 0)
        tap_bail_out("cannot make a pipe");
    if (fork() == 0) {
        dup2(ends[1], STDOUT_FILENO);
        fexecve(program, (char *[]){"narrow", NULL}, environ);
        _exit(EXIT_FAILURE);
    }
    if (wait(&status) < 0 || status != 0 || read(ends[0], &ticks, sizeof ticks) != sizeof ticks)
        tap_bail_out("the 32-bit program did not run");
    return ticks;
}

int main(void)
{
    const int program = make_narrow_program();
    const uint64_t before = counter_read(), narrow = read_in_narrow_program(program);
    const uint64_t after = counter_read();

    tap_plan(1);
    tap_ok(before < narrow && narrow < after,
           "the 32-bit program read %#" PRIx64 ", between %#" PRIx64 " and %#" PRIx64, narrow,
           before, after);
    return tap_done();
}
