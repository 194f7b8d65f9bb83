/* The other processes of this host. Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int pid, parent;
    uint64_t birth;   /* tells it from a later process with the same id */
    char name[32];    /* the kernel's: for a script, that of the script */
    char program[64]; /* from its first argument: for a script, that of the interpreter */
} hd_other_process;

/* False where /proc is that of an outer PID namespace, whose ids `kill` does not take. */
bool hd_os_process_ids_are_own(void);

/* False once the process has ended, even if its parent has not waited for it. */
bool hd_os_find_process(int pid, hd_other_process *process);

/* Visits those that live, and may leave `program` empty. False if some may have been missed. */
bool hd_os_each_process(void (*visit)(const hd_other_process *process, void *context),
                        void *context);

typedef enum {
    HD_ARGUMENTS,
    HD_ENVIRONMENT
} hd_process_texts;

/* No kernel starts a process with more. */
#define HD_PROCESS_TEXTS_BYTES (8 << 20)

/* Copies the texts that a process was started with, each ended by a zero, and returns their size.
 * That is 0 for a process that has ended or is another user's, and -1 if reading has failed. */
int hd_os_read_process_texts(int pid, hd_process_texts which, char texts[HD_PROCESS_TEXTS_BYTES]);

/* Was the process started with this variable? */
bool hd_os_process_has_variable(int pid, const char *name, const char *value);

/* One process that was started with this variable. 0 if there is none, -1 if looking has failed. */
int hd_os_find_by_variable(const char *name, const char *value);

bool hd_os_process_lives(const hd_other_process *process);

/* False if it has ended, or may not be signalled. */
bool hd_os_signal_other(const hd_other_process *process, int signal);

/* Does the kernel still count this thread, or its zombie? False where that cannot be known. */
bool hd_os_task_is_counted(int pid, int tid);
