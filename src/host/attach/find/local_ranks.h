/* Finding ranks among this host's processes, by their environment. */
#pragma once

#include "host/attach/read/process.h"

/* Adds the ranks at or below `root` to `processes` (hd_rank_process), and returns the size that
 * their launcher gives the job: 0 if it does not say. */
int32_t hd_find_local_ranks(hd_pid_tree *tree, pid_t root, GPtrArray *processes);

/* Adds `root` or, if it only runs other programs, those; numbered from 0. */
void hd_find_plain_programs(hd_pid_tree *tree, pid_t root, GPtrArray *processes);

/* The program that a rank's first process stands for, past any scripts and wrappers. */
pid_t hd_program_of_rank(hd_pid_tree *tree, pid_t first);

bool hd_process_is_launcher(pid_t pid);
