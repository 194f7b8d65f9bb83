/* What launchers tell the processes that they start, and which programs are launchers.
 * Signal-safe, given a signal-safe look-up. */
#pragma once

#include "core/format/placement.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

/* The user describes a launcher that heddle does not know with these: the name of the variable that
 * holds the rank, the number of ranks, and any text that is the same in all of them. */
#define HD_VARIABLE_RANK_VARIABLE "HEDDLE_RANK_VARIABLE"
#define HD_VARIABLE_RANKS "HEDDLE_WORLD_SIZE"
#define HD_VARIABLE_JOB "HEDDLE_JOB"

/* The value of an environment variable of the process in question, or NULL. */
typedef const char *hd_variable_lookup(const char *name, void *context);

/* That of this process. Not signal-safe. */
static inline const char *hd_own_variable(const char *name, __attribute__((unused)) void *context)
{
    return getenv(name);
}

typedef struct {
    const char *launcher; /* its name */
    hd_launcher_kind kind;
    int32_t rank;
    int32_t ranks;  /* 0 when the launcher does not say */
    uint64_t world; /* equal in all ranks of one launch; 0 when the launcher does not say */
    bool spawned;   /* by MPI_Comm_spawn */
} hd_placement;

const char *hd_launcher_name(hd_launcher_kind kind);

/* False for a process that no launcher started. */
bool hd_placement_find(hd_variable_lookup *lookup, void *context, hd_placement *placement);

/* `program` is a file name without its folder. A launcher starts ranks, itself or as a daemon. */
bool hd_program_is_launcher(const char *program);

/* Two kinds of launcher: the commands that make a launch, and the daemons that work for them. */
bool hd_program_starts_ranks(const char *program);
bool hd_program_is_daemon(const char *program);

/* torchrun is a script, so only the arguments tell. `command_file` is a process's cmdline. */
bool hd_python_runs_launcher(const char *program, const char *command_file);

bool hd_program_runs_containers(const char *program);

/* Shells, and commands such as env and timeout that only run another. */
bool hd_program_is_shell(const char *program);

/* The idle child of `heddle run`, which a job may end when it needs one more task. */
#define HD_WITNESS_NAME "signal-witness"
