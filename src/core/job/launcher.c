#include "core/job/launcher.h"

#include "core/base/attributes.h"
#include "core/base/classifier.h"
#include "core/base/hash.h"
#include "core/base/string_builder.h"
#include "core/os/file.h"

#include <string.h>

#define COMMAND_BYTES 1024

typedef struct {
    hd_launcher_kind kind;
    const char *rank, *ranks;
    const char *proof; /* must be set too, if given */
    const char *world[3];
} launcher;

static const char *const launcher_names[HD_LAUNCHERS] = {[HD_LAUNCHER_OPEN_MPI] = "Open MPI",
                                                         [HD_LAUNCHER_HYDRA] = "Hydra",
                                                         [HD_LAUNCHER_SLURM] = "Slurm",
                                                         [HD_LAUNCHER_PMIX] = "PMIx",
                                                         [HD_LAUNCHER_TORCHRUN] = "torchrun"};

/* An MPI's own launcher comes before Slurm, whose variables then describe a daemon. A batch script
 * has a SLURM_PROCID as well, but no step. Any of them may start a torchrun on each host. */
static const launcher launchers[] = {
    {HD_LAUNCHER_TORCHRUN,
     "RANK",
     "WORLD_SIZE",
     "TORCHELASTIC_RUN_ID",
     {"TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT", "MASTER_PORT"}},
    {HD_LAUNCHER_OPEN_MPI,
     "OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     NULL,
     {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}},
    {HD_LAUNCHER_HYDRA, "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", {NULL}},
    {HD_LAUNCHER_HYDRA, "PMI_ID", NULL, "MPI_LOCALRANKID", {NULL}},
    {HD_LAUNCHER_SLURM,
     "SLURM_PROCID",
     "SLURM_STEP_NUM_TASKS",
     "SLURM_STEP_ID",
     {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"}},
    {HD_LAUNCHER_PMIX, "PMIX_RANK", NULL, NULL, {"PMIX_NAMESPACE"}},
    {HD_LAUNCHER_HYDRA, "PMI_RANK", "PMI_SIZE", NULL, {"PMI_JOBID"}},
};

static bool read_count(const char *text, int32_t *count)
{
    if (!text || !*text)
        return false;
    int64_t value = 0;
    for (; *text; text++) {
        value = value * 10 + (*text - '0');
        if (*text < '0' || *text > '9' || value >= INT32_MAX)
            return false;
    }
    *count = (int32_t)value;
    return true;
}

bool hd_placement_find(hd_variable_lookup *lookup, void *context, hd_placement *placement)
{
    for (const launcher *known = launchers; known < launchers + HD_COUNT(launchers); known++) {
        hd_placement found = {.launcher = launcher_names[known->kind], .kind = known->kind};
        if (!read_count(lookup(known->rank, context), &found.rank) ||
            (known->proof && !lookup(known->proof, context)))
            continue;
        if (known->ranks)
            read_count(lookup(known->ranks, context), &found.ranks);
        for (size_t i = 0; i < HD_COUNT(known->world) && known->world[i]; i++) {
            const char *value = lookup(known->world[i], context);
            if (value)
                found.world = hd_hash_bytes(found.world, value, strlen(value));
        }
        int32_t spawned = 0;
        read_count(lookup("PMI_SPAWNED", context), &spawned);
        found.spawned = spawned || lookup("OMPI_PARENT_PORT", context);
        *placement = found;
        return true;
    }
    return false;
}

/* Distributions add suffixes, as in mpirun.openmpi and mpiexec.hydra. */
static bool is_among(const char *program, const char *const *names, size_t count, char suffix_mark)
{
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(names[i]);
        if (strncmp(program, names[i], length) == 0 &&
            (program[length] == '\0' || program[length] == suffix_mark))
            return true;
    }
    return false;
}

bool hd_program_starts_ranks(const char *program)
{
    static const char *const names[] = {"mpirun", "mpiexec",    "oshrun", "orterun", "prterun",
                                        "prun",   "mpirun_rsh", "srun",   "aprun",   "jsrun"};
    return is_among(program, names, HD_COUNT(names), '.');
}

bool hd_program_is_daemon(const char *program)
{
    static const char *const names[] = {
        "orted",    "prte",      "prted", "hydra_pmi_proxy", "hydra_bstrap_proxy",
        "mpispawn", "slurmstepd"};
    return is_among(program, names, HD_COUNT(names), '.');
}

bool hd_program_is_launcher(const char *program)
{
    static const char *const others[] = {"salloc"};
    return hd_program_starts_ranks(program) || hd_program_is_daemon(program) ||
           is_among(program, others, HD_COUNT(others), '.');
}

bool hd_python_runs_launcher(const char *program, const char *command_file)
{
    static const char *const names[] = {"torchrun", "torch.distributed.run",
                                        "torch.distributed.launch"};
    char words[COMMAND_BYTES] = {0};
    if (hd_classify_module(program) != HD_CLASS_INTERPRETER ||
        hd_file_read_text(command_file, words, sizeof words - 1) < 0)
        return false;
    const char *word = words + strlen(words) + 1;
    for (bool is_value = false; *word == '-' || (is_value && *word); word += strlen(word) + 1)
        is_value = strcmp(word, "-W") == 0 || strcmp(word, "-X") == 0;
    return is_among(hd_file_name(word), names, HD_COUNT(names), '\0');
}

bool hd_program_is_shell(const char *program)
{
    static const char *const names[] = {
        "sh",     "bash",    "dash",    "zsh",     "ksh",     "csh",     "tcsh",       "fish",
        "ssh",    "rsh",     "env",     "time",    "timeout", "nice",    "nohup",      "setsid",
        "stdbuf", "taskset", "numactl", "unshare", "setpriv", "setarch", "hwloc-bind", "heddle"};
    return is_among(program, names, HD_COUNT(names), '\0');
}
