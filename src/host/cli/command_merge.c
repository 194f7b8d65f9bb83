#include "host/cli/command.h"
#include "host/merge/folder.h"
#include "host/merge/listing.h"
#include "host/merge/workers_mpi.h"
#include "host/run/finish/finish_recording.h"
#include "host/util/absolute_path.h"
#include "host/util/values.h"

#include <unistd.h>

#define THREADS_MAX 256

static void explain_refusal(const char *path, const hd_job_evidence *evidence)
{
    g_autofree char *sign = evidence->survivor
                                ? g_strdup_printf(", as process %d", (int)evidence->survivor)
                                : g_strdup("");
    if (evidence->checkpoints->state == HD_JOB_RUNNING)
        hd_say("the job of %s is running still%s.\n"
               "`heddle report` shows it so far. To go without the rest, add --force.",
               path, sign);
    else
        hd_say("the job of %s may be running still: nothing on this host proves its end.\n"
               "`heddle report` shows it so far. If the job is over, add --force.",
               path);
}

static void explain_kept_parts(const char *path)
{
    g_auto(hd_run) run = {0};
    g_autofree char *folder = hd_run_read(path, &run, NULL) ? hd_folder_of(path, run.id) : NULL;
    if (folder && hd_folder_has_mark(folder, HD_MARK_KEPT))
        hd_say("%s.parts is kept, since a later merge may add to the recording.\n"
               "`heddle report` says what is missing, and where. Remove the folder to go without.",
               path);
}

static int lead(const hd_arguments *arguments, const hd_worker_pool *pool)
{
    g_autofree char *path = hd_follow_link(arguments->operands[0]);
    g_autoptr(GError) error = NULL;
    g_auto(hd_job_evidence) evidence = {0};
    hd_finish_purpose purpose = hd_argument(arguments, "force") ? HD_TO_FORCE : HD_TO_MERGE;
    switch (hd_finish_abandoned(path, purpose, pool, &evidence, &error)) {
    case HD_FINISH_FAILED:
        return hd_failed(error);
    case HD_FINISH_BUSY:
        hd_say("the heddle of %s, or a merge, is running still, and will finish it.\n"
               "Wait for it to end. `heddle report` shows the job so far.",
               path);
        return HD_STATUS_FAILED;
    case HD_FINISH_DECLINED:
        explain_refusal(path, &evidence);
        return HD_STATUS_FAILED;
    case HD_FINISH_NOT_NEEDED:
        hd_say("%s is merged already.", path);
        return HD_STATUS_OK;
    default:
        if (pool->processes)
            hd_say("merged %s on %d MPI processes.", path, pool->processes->size);
        else
            hd_say("merged %s.", path);
        explain_kept_parts(path);
        return HD_STATUS_OK;
    }
}

/* For the leader, a host on which a helper cannot read the leader's checkpoints, or NULL. Such a
 * helper would take its share of them for lost, and they would then be removed unread. */
static char *host_out_of_sight(hd_workers *workers, const char *recording)
{
    g_auto(hd_run) run = {0};
    g_autofree char *own = workers->member == 0 && hd_run_read(recording, &run, NULL)
                               ? hd_folder_of(recording, run.id)
                               : NULL;
    g_autoptr(GByteArray) told = g_byte_array_new(), hosts = g_byte_array_new();
    hd_buffer_put_text(told, own && access(own, R_OK | X_OK) == 0 ? own : "");
    g_autoptr(GByteArray) heard = hd_workers_broadcast(workers, told);
    const char *folder = (const char *)heard->data;
    if (*folder && access(folder, R_OK | X_OK) != 0)
        hd_buffer_put_text(hosts, g_get_host_name());
    hd_workers_gather(workers, hosts);
    return hosts->len ? g_strdup((const char *)hosts->data) : NULL;
}

static int merge_over_mpi(const hd_arguments *arguments, hd_workers *workers,
                          const hd_worker_pool *alone)
{
    int status = HD_STATUS_OK;
    g_autofree char *host = host_out_of_sight(workers, arguments->operands[0]);
    if (workers->member == 0) {
        if (host)
            hd_say("the checkpoints of %s cannot be read on %s.\n"
                   "Keep the recording in a folder that all hosts share. Rank 0 merges alone.",
                   arguments->operands[0], host);
        status = lead(arguments, host ? alone : &(hd_worker_pool){.processes = workers});
        hd_workers_release(workers);
    } else {
        hd_workers_serve(workers, (const hd_task *const[]){&hd_task_list, &hd_task_merge,
                                                           &hd_task_remove, NULL});
    }
    hd_workers_mpi_leave(workers);
    return status;
}

static int merge(const hd_arguments *arguments)
{
    if (arguments->operand_count != 1)
        return hd_wrong_call(arguments, "give one recording to merge.");
    g_autoptr(GError) error = NULL;
    int64_t threads = 0;
    const char *count = hd_argument(arguments, "threads"), *library = hd_argument(arguments, "mpi");
    if (count && !hd_parse_integer("--threads", count, 1, THREADS_MAX, &threads, &error))
        return hd_wrong_call(arguments, "%s", error->message);
    hd_worker_pool own_threads = {.threads = (int)threads};

    hd_placement placement;
    if (!hd_placement_find(hd_own_variable, NULL, &placement) || placement.ranks == 1 ||
        (library && g_ascii_strcasecmp(library, "none") == 0))
        return lead(arguments, &own_threads);
    hd_workers *workers = hd_workers_mpi_join(&placement, library, &error);
    if (workers)
        return merge_over_mpi(arguments, workers, &own_threads);
    if (placement.rank != 0)
        return HD_STATUS_OK;
    hd_say("%s\nRank 0 merges alone.", error->message);
    return lead(arguments, &own_threads);
}

const hd_command hd_command_merge = {
    .name = "merge",
    .usage = "[options] RECORDING",
    .summary = "Finish a recording whose job died before the merge.",
    .example = "heddle merge app.heddle\n  mpirun -n 64 heddle merge app.heddle",
    .options =
        (const hd_command_option[]){
            {"force", 0, NULL, "merge even if the job is not proved to be over"},
            {"threads", 0, "N", "without a launcher; by default one a processor, up to 8"},
            {"mpi", 0, "LIBRARY", "the MPI to merge over behind a launcher, or none"},
            {0}},
    .run = merge,
};
