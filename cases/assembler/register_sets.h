/* What a compiler knows of each processor's registers. It is plain data, so a pass can be tried
 * with any set on any machine. */
#pragma once

typedef int Register;

enum {
    NO_REGISTER = -1,
    MAX_PRESERVED = 8
};

typedef struct {
    const char *name;
    Register discard; /* where an unwanted result goes */
    int preserved_count;
    Register preserved[MAX_PRESERVED]; /* across calls */
} RegisterSet;

static const RegisterSet ppc_registers = {"ppc", NO_REGISTER, 8, {24, 25, 26, 27, 28, 29, 30, 31}};

/* %g0 reads as zero and ignores writes. The window preserves %l0 to %l7. */
static const RegisterSet sparc_registers = {"sparc", 0, 8, {16, 17, 18, 19, 20, 21, 22, 23}};

static const RegisterSet s390_registers = {"s390", NO_REGISTER, 6, {6, 7, 8, 9, 10, 11}};
static const RegisterSet i386_registers = {"i386", NO_REGISTER, 3, {3, 6, 7}};
static const RegisterSet x86_64_registers = {"x86_64", NO_REGISTER, 5, {3, 12, 13, 14, 15}};
