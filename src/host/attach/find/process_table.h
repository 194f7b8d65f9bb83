/* The table of ranks that a launcher keeps. Each function adds its rows to `processes`
 * (hd_rank_process), with hosts as the launcher names them, and returns whether there were any. */
#pragma once

#include "host/attach/find/ranks.h"
#include "host/attach/read/variables.h"

/* By the MPIR process acquisition interface. */
bool hd_mpir_read_table(hd_variables *variables, pid_t starter, GPtrArray *processes);

/* Whether the process has that interface at all. */
bool hd_mpir_is_starter(hd_variables *variables, pid_t pid);

/* Gives a starter that is being debugged a moment to reach MPIR_Breakpoint. */
void hd_mpir_await_breakpoint(hd_variables *variables, pid_t starter);

/* As a PMIx tool. Fails with the reason. */
bool hd_pmix_read_table(pid_t starter, uint64_t timeout_ns, GPtrArray *processes, GError **error);
