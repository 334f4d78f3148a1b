#include "exec/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static uint8_t piece[WIRE_CHUNK];

Input input_open(void)
{
    const dev_t null_device = makedev(1, 3);
    Input input = {.peeked = {-1, -1}};
    struct stat status;

    if (fstat(STDIN_FILENO, &status) != 0 ||
        (S_ISCHR(status.st_mode) && status.st_rdev == null_device))
        input.kind = INPUT_NONE;
    else if (S_ISREG(status.st_mode))
        input.kind = INPUT_FILE;
    else if (S_ISFIFO(status.st_mode) && pipe2(input.peeked, O_CLOEXEC) == 0)
        input.kind = INPUT_PIPE;
    else
        input.kind = isatty(STDIN_FILENO) ? INPUT_TERMINAL : INPUT_OTHER;
    return input;
}

void input_settle(Input *input, uint32_t read_in_all)
{
    const size_t taken = MIN((uint32_t)(read_in_all - input->taken), input->on_loan);

    input->taken += (uint32_t)taken;

    input->on_loan = 0;
    if (taken > 0 && input->kind == INPUT_FILE)
        lseek(STDIN_FILENO, (off_t)taken, SEEK_CUR);
    else if (taken > 0 && poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) > 0)
        input->has_ended |= read(STDIN_FILENO, piece, taken) < 0;
}

int input_descriptor(Input *input, const Session *session)
{
    if (input->has_ended || !session_wants_input(session))
        return -1;
    input_settle(input, input->taken + (uint32_t)input->on_loan);
    /* Reading a terminal from the background would stop us. */
    const pid_t foreground = input->kind == INPUT_TERMINAL ? tcgetpgrp(STDIN_FILENO) : -1;

    return foreground > 0 && foreground != getpgrp() ? -1 : STDIN_FILENO;
}

static ssize_t read_piece(const Input *input)
{
    if (input->kind == INPUT_FILE)
        return pread(STDIN_FILENO, piece, sizeof piece, lseek(STDIN_FILENO, 0, SEEK_CUR));
    if (input->kind != INPUT_PIPE)
        return read(STDIN_FILENO, piece, sizeof piece);
    const ssize_t copied = tee(STDIN_FILENO, input->peeked[1], sizeof piece, SPLICE_F_NONBLOCK);

    return copied > 0 ? read(input->peeked[0], piece, (size_t)copied) : copied;
}

void input_forward(Input *input, Session *session)
{
    const ssize_t got = read_piece(input);

    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    input->has_ended = got <= 0;
    input->on_loan =
        got > 0 && (input->kind == INPUT_FILE || input->kind == INPUT_PIPE) ? (size_t)got : 0;
    session_send_input(session, piece, (size_t)MAX(got, 0));
}

void input_close(const Input *input)
{
    if (input->kind == INPUT_PIPE) {
        close(input->peeked[0]);
        close(input->peeked[1]);
    }
}
