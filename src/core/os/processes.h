/* The other processes of this host, as far as ending a job needs them. Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int pid, parent;
    uint64_t birth;   /* tells it from a later process with the same id */
    char name[32];    /* the kernel's: for a script, that of the script */
    char program[64]; /* from its first argument: for a script, that of the interpreter */
} hd_other_process;

/* False once it has ended, even if its parent has not waited for it. */
bool hd_os_find_process(int pid, hd_other_process *process);

/* Leaves `program` empty. */
void hd_os_each_process(void (*visit)(const hd_other_process *process, void *context),
                        void *context);

/* Was it started with this variable? */
bool hd_os_process_has_variable(int pid, const char *name, const char *value);

bool hd_os_process_lives(const hd_other_process *process);

/* False if it has ended, or may not be signalled. */
bool hd_os_signal_other(const hd_other_process *process, int signal);
