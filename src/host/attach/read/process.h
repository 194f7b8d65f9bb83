/* What /proc says about another process. A thread's id serves as a `pid` too. */
#pragma once

#include "core/job/launcher.h"
#include "host/util/error.h"
#include "host/util/processes.h"

#include <sys/types.h>

/* The text of /proc/PID/NAME, or NULL. */
char *hd_process_file(pid_t pid, const char *name);

/* The number that a line of "status" starts with, or -1. */
int64_t hd_process_number(pid_t pid, const char *field);

/* The letter that ps shows, or 0 if the process is gone. */
char hd_process_state(pid_t pid);

/* The name of its executable, without the folder. */
char *hd_process_program(pid_t pid);

/* The ids (pid_t) of the threads that have not ended, the main one first. */
GArray *hd_process_threads(pid_t pid);

/* Has all of it ended? `signal` gets the one that ended it, or 0 if none did or it is gone. */
bool hd_process_is_dead(pid_t pid, int *signal);

bool hd_placement_in(char **environment, hd_placement *placement);
bool hd_process_placement(pid_t pid, hd_placement *placement);
