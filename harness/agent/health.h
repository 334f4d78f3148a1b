/* What the kernel's log says about the guest since the last look. */
#pragma once

#include <stdbool.h>

typedef struct {
    bool out_of_memory;
    bool kernel_fault;
} Health;

void health_open(void);
Health health_check(void);
