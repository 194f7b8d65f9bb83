/* What the wrappers of every kind of fork and exec do around the real call. */
#pragma once

#include "core/unwind/walker.h"

#include <stddef.h>

/* What the child of a fork needs to know of the thread that made it. */
typedef struct {
    bool is_measured;
    int pid;
    hd_stack_bounds stack;
} hd_forker;

hd_forker hd_before_fork(void);
void hd_before_exec(void);

/* Keeps heddle from starting in any program that this process runs from now on. */
void hd_leave_new_images_alone(char **own_environment);

/* Points `environment` to what an exec is to be given, until the calling function returns. */
#define HD_PREPARE_ENVIRONMENT(environment)                                                   \
    do {                                                                                      \
        size_t bytes = hd_environment_copy_bytes(environment);                                \
        if (bytes)                                                                            \
            (environment) = hd_environment_copy(environment, __builtin_alloca(bytes), bytes); \
    } while (0)
size_t hd_environment_copy_bytes(char *const *environment);
char *const *hd_environment_copy(char *const *environment, char **room, size_t bytes);

/* Both return `result`. */
int hd_after_fork(hd_forker parent, int result);
int hd_after_failed_exec(int result);
