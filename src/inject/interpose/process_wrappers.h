/* What the wrappers of every kind of fork and exec do around the real call. */
#pragma once

#include "core/unwind/walker.h"

/* What the child of a fork needs to know of the thread that made it. */
typedef struct {
    bool is_measured;
    int pid;
    hd_stack_bounds stack;
} hd_forker;

hd_forker hd_before_fork(void);
void hd_before_exec(void);

/* Both return `result`. */
int hd_after_fork(hd_forker parent, int result);
int hd_after_failed_exec(int result);
