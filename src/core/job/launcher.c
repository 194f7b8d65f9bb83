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

static const char *const launcher_names[HD_LAUNCHERS] = {[HD_LAUNCHER_NONE] = "another launcher",
                                                         [HD_LAUNCHER_OPEN_MPI] = "Open MPI",
                                                         [HD_LAUNCHER_HYDRA] = "Hydra",
                                                         [HD_LAUNCHER_SLURM] = "Slurm",
                                                         [HD_LAUNCHER_PMIX] = "PMIx",
                                                         [HD_LAUNCHER_TORCHRUN] = "torchrun",
                                                         [HD_LAUNCHER_FLUX] = "Flux",
                                                         [HD_LAUNCHER_PALS] = "PALS",
                                                         [HD_LAUNCHER_MPIRUN_RSH] = "mpirun_rsh",
                                                         [HD_LAUNCHER_JSRUN] = "jsrun",
                                                         [HD_LAUNCHER_DESCRIBED] = "the launcher"};

/* The first row that fits counts. An MPI's own launcher and Flux come before Slurm, whose variables
 * then describe a daemon. Both Flux and Slurm can pose as PALS. Any of them may start a torchrun on
 * each host. */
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
    /* Of the Hydras, only Intel's names the job. */
    {HD_LAUNCHER_HYDRA, "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", {"I_MPI_HYDRA_UUID"}},
    {HD_LAUNCHER_HYDRA, "PMI_ID", NULL, "MPI_LOCALRANKID", {"I_MPI_HYDRA_UUID"}},
    {HD_LAUNCHER_MPIRUN_RSH,
     "MV2_COMM_WORLD_RANK",
     "MV2_COMM_WORLD_SIZE",
     "MPIRUN_ID",
     {"MPIRUN_ID"}},
    {HD_LAUNCHER_FLUX, "FLUX_TASK_RANK", "FLUX_JOB_SIZE", NULL, {"FLUX_JOB_ID"}},
    {HD_LAUNCHER_JSRUN,
     "JSM_NAMESPACE_RANK",
     "JSM_NAMESPACE_SIZE",
     NULL,
     {"LSB_JOBID", "PMIX_NAMESPACE"}},
    {HD_LAUNCHER_SLURM,
     "SLURM_PROCID",
     "SLURM_STEP_NUM_TASKS",
     "SLURM_STEP_ID",
     {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"}},
    {HD_LAUNCHER_PALS, "PALS_RANKID", "PMI_SIZE", NULL, {"PALS_APID"}},
    {HD_LAUNCHER_PMIX, "PMIX_RANK", NULL, NULL, {"PMIX_NAMESPACE"}},
    {HD_LAUNCHER_HYDRA, "PMI_RANK", "PMI_SIZE", NULL, {"PMI_JOBID"}},
};

const char *hd_launcher_name(hd_launcher_kind kind)
{
    return launcher_names[kind];
}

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

/* A batch script of Slurm's has a SLURM_PROCID too. It has no step, or one whose id is negative. */
static bool is_proven(const launcher *known, hd_variable_lookup *lookup, void *context)
{
    const char *proof = known->proof ? lookup(known->proof, context) : "";
    int32_t step;
    return known->kind == HD_LAUNCHER_SLURM ? read_count(proof, &step) : proof != NULL;
}

static bool read_placement(const launcher *known, hd_variable_lookup *lookup, void *context,
                           hd_placement *placement)
{
    hd_placement found = {.launcher = launcher_names[known->kind], .kind = known->kind};
    if (!known->rank || !read_count(lookup(known->rank, context), &found.rank) ||
        !is_proven(known, lookup, context))
        return false;
    if (!known->ranks || !read_count(lookup(known->ranks, context), &found.ranks))
        read_count(lookup(HD_VARIABLE_RANKS, context), &found.ranks);
    for (size_t i = 0; i < HD_COUNT(known->world) && known->world[i]; i++) {
        const char *value = lookup(known->world[i], context);
        if (value)
            found.world = hd_hash_bytes(found.world, value, strlen(value));
    }
    const char *job = lookup(HD_VARIABLE_JOB, context);
    if (job && !found.world)
        found.world = hd_hash_bytes(0, job, strlen(job));
    int32_t spawned = 0;
    read_count(lookup("PMI_SPAWNED", context), &spawned);
    found.spawned = spawned || lookup("OMPI_PARENT_PORT", context);
    *placement = found;
    return true;
}

bool hd_placement_find(hd_variable_lookup *lookup, void *context, hd_placement *placement)
{
    launcher described = {
        HD_LAUNCHER_DESCRIBED, lookup(HD_VARIABLE_RANK_VARIABLE, context), NULL, NULL, {NULL}};
    bool is_found = read_placement(&described, lookup, context, placement);
    for (size_t i = 0; !is_found && i < HD_COUNT(launchers); i++)
        is_found = read_placement(&launchers[i], lookup, context, placement);
    return is_found;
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
    static const char *const names[] = {"mpirun",  "mpiexec", "oshrun",     "orterun",
                                        "prterun", "prun",    "mpirun_rsh", "srun",
                                        "aprun",   "jsrun",   "flux"};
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

bool hd_program_runs_containers(const char *program)
{
    return strcmp(program, "apptainer") == 0 || strcmp(program, "singularity") == 0;
}

bool hd_program_is_shell(const char *program)
{
    static const char *const names[] = {
        "sh",     "bash",    "dash",    "zsh",     "ksh",     "csh",     "tcsh",       "fish",
        "ssh",    "rsh",     "env",     "time",    "timeout", "nice",    "nohup",      "setsid",
        "stdbuf", "taskset", "numactl", "unshare", "setpriv", "setarch", "hwloc-bind", "heddle"};
    return is_among(program, names, HD_COUNT(names), '\0') || hd_program_runs_containers(program);
}
