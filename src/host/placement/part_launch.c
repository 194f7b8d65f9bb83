/* Finds launches that did not do what the user meant: a launcher of another MPI, whose ranks each
 * run the whole program alone, and a command that only submits a batch job. */
#include "core/base/string_builder.h"
#include "core/format/placement.h"
#include "core/job/launcher.h"
#include "host/merge/part.h"
#include "host/util/values.h"

#include <string.h>

#define LONGEST_COMMAND 40

/* A process that its launcher took for one of several ranks, and that MPI found to be alone. */
typedef struct {
    hd_launched_record launched;
    heddle_mpi_identity mpi;
} loner;

typedef struct {
    loner first;
    char *program;
    bool has_copy; /* another rank of the launcher's did the same alone */
    bool has_other_task;
} gathering;

static void *begin(G_GNUC_UNUSED hd_merge *merge)
{
    return g_new0(gathering, 1);
}

static void add(G_GNUC_UNUSED void *own, G_GNUC_UNUSED hd_merge *merge, hd_merged_process *merged)
{
    hd_records table = hd_segment_image_table(merged->image, HD_KIND_LAUNCHED, HD_OWNER_PROCESS,
                                              sizeof(hd_launched_record));
    const hd_launched_record *launched = table.count ? table.records : NULL;
    const heddle_mpi_identity *mpi = hd_segment_image_mpi(merged->image);
    if (!launched || !mpi || launched->ranks < 2 || launched->launcher >= HD_LAUNCHERS ||
        hd_segment_image_header(merged->image)->ranks != 1)
        return;
    loner found = {*launched, *mpi};
    found.mpi.name[sizeof found.mpi.name - 1] = '\0';
    HD_BUFFER_PUT(merged->note, found);
}

static void collect(void *own, G_GNUC_UNUSED hd_merge *merge, const hd_merged_process *merged,
                    hd_buffer *note)
{
    gathering *state = own;
    const loner *found = HD_BUFFER_TAKE(note, loner);
    if (!state->program) {
        state->first = *found;
        state->program = g_strdup(merged->process->program);
    }
    state->has_copy |= found->launched.rank != state->first.launched.rank;
    state->has_other_task |= found->launched.task != state->first.launched.task;
}

static bool is_open_mpi(const heddle_mpi_identity *mpi)
{
    return mpi->implementation == HEDDLE_MPI_OPEN_MPI;
}

/* The program and its arguments as the user gave them, if that is short. */
static char *program_words(char *const *command, const char *program)
{
    while (command && *command && strcmp(hd_file_name(*command), program) != 0)
        command++;
    if (!command || !*command)
        return g_strdup("...");
    char *words = hd_shell_words(command);
    if (strlen(words) <= LONGEST_COMMAND)
        return words;
    g_free(words);
    g_autofree char *first = hd_shell_words((char *[]){*command, NULL});
    return g_strconcat(first, command[1] ? " ..." : "", NULL);
}

/* Debian and its kin install each MPI's launcher under a name of its own. NULL elsewhere. */
static const char *own_launcher(const heddle_mpi_identity *mpi)
{
    const char *name = is_open_mpi(mpi)                          ? "mpirun.openmpi"
                       : mpi->implementation == HEDDLE_MPI_MPICH ? "mpirun.mpich"
                                                                 : NULL;
    g_autofree char *path = name ? g_find_program_in_path(name) : NULL;
    return path ? name : NULL;
}

static char *cure_of(const gathering *state, char *const *command, hd_finding *finding)
{
    const loner *first = &state->first;
    g_autofree char *program = program_words(command, state->program);
    if (first->launched.launcher == HD_LAUNCHER_SLURM) {
        const char *protocol = is_open_mpi(&first->mpi) ? "pmix" : "pmi2";
        hd_finding_add_setting(finding, "SLURM_MPI_TYPE", protocol);
        return g_strdup_printf("Run `srun --mpi=%s -n %d %s`, or use the mpirun of %s.", protocol,
                               first->launched.ranks, program, first->mpi.name);
    }
    /* A launcher of the program's own family is from a build that speaks another protocol. */
    bool is_own_family =
        is_open_mpi(&first->mpi) == (first->launched.launcher == HD_LAUNCHER_OPEN_MPI);
    const char *launcher = is_own_family ? NULL : own_launcher(&first->mpi);
    if (launcher)
        return g_strdup_printf("Use the launcher of %s: `%s -n %d %s`.", first->mpi.name, launcher,
                               first->launched.ranks, program);
    return g_strdup_printf("Run `mpirun -n %d %s` with the mpirun that lies beside the program's "
                           "mpicc.",
                           first->launched.ranks, program);
}

static hd_finding *wrong_launcher(const gathering *state, char *const *command)
{
    static const char *const launchers[HD_LAUNCHERS] = {
        [HD_LAUNCHER_OPEN_MPI] = "the mpirun of Open MPI",
        [HD_LAUNCHER_HYDRA] = "the mpirun of MPICH (Hydra)",
        [HD_LAUNCHER_SLURM] = "srun, without a PMI that fits",
        [HD_LAUNCHER_PMIX] = "a PMIx launcher"};
    const loner *first = &state->first;
    hd_launcher_kind kind = first->launched.launcher;
    hd_finding *finding = hd_finding_of_rank(HD_FINDING_LAUNCH, 0, NULL, NULL);
    finding->cause = HD_CAUSE_WRONG_LAUNCHER;
    hd_finding_say(
        finding,
        "Wrong launcher: %s uses %s, but was started by %s.\n"
        "Each of the %d processes took itself for rank 0 of 1, and ran the whole program "
        "alone.",
        state->program, first->mpi.name, launchers[kind] ? launchers[kind] : hd_launcher_name(kind),
        first->launched.ranks);
    finding->cure = cure_of(state, command, finding);
    return finding;
}

static void discard(void *own)
{
    g_free(((gathering *)own)->program);
    g_free(own);
}

static void end(void *own, hd_merge *merge)
{
    const gathering *state = own;
    if (state->has_copy && !state->has_other_task)
        g_ptr_array_add(merge->job->findings, wrong_launcher(state, merge->run->command));
    discard(own);
}

/* A job that the command waited for may have been measured, since it inherits the environment. */
static bool measured_only(const hd_job *job, const char *program)
{
    for (guint i = 0; i < job->processes->len; i++) {
        const hd_process *process = &g_array_index(job->processes, hd_process, i);
        if (process->rank > 0 || (process->samples.total && strcmp(process->program, program) != 0))
            return false;
    }
    return true;
}

static void finish(hd_merge *merge)
{
    static const char *const submitters[] = {"sbatch", "qsub", "bsub", NULL};
    const hd_job *job = merge->job;
    char *const *command = merge->run->command;
    const char *program = command && *command ? hd_file_name(*command) : "";
    if (!g_strv_contains(submitters, program) || !measured_only(job, program))
        return;
    hd_finding *finding = hd_finding_new(HD_FINDING_LAUNCH, NULL, NULL, NULL);
    finding->cause = HD_CAUSE_ONLY_SUBMITTED;
    hd_finding_say(finding, "Only the submission was measured: %s hands the job to a queue.",
                   program);
    finding->cure = g_strdup_printf(
        "Submit the script without heddle, and write `heddle run %s ./app` inside it.",
        strcmp(program, "sbatch") == 0 ? "srun" : "mpirun");
    g_ptr_array_add(job->findings, finding);
}

const hd_part hd_part_launch = {.begin = begin,
                                .add = add,
                                .end = end,
                                .finish = finish,
                                .sharing =
                                    &(const hd_sharing){.collect = collect, .discard = discard}};
