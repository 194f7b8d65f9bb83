/* Leaves what a job of any size would have left just before its merge: an unfinished recording and
 * a checkpoint for each rank. The same arguments give the same data. */
#include "core/base/attributes.h"
#include "host/merge/checkpoint_index.h"
#include "host/merge/folder.h"
#include "host/store/writer.h"
#include "made_up_rank.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define RUN_ID 0xe30
#define START_EPOCH_NS (1700000000 * HD_SECOND)
#define MOST_PATHS 50000
#define MOST_THREADS 64

static atomic_int next_host;

static G_GNUC_NORETURN void give_up(const char *cause)
{
    fprintf(stderr, "emulate: %s\n", cause);
    exit(1);
}

static gpointer write_hosts(gpointer context)
{
    const made_up_job *job = context;
    made_up_rank *made = made_up_rank_new(job);
    for (int64_t first; (first = (int64_t)next_host++ * job->ranks_per_host) < job->ranks;) {
        for (int64_t rank = first; rank < MIN(first + job->ranks_per_host, job->ranks); rank++) {
            int result = made_up_rank_write(made, (int)rank);
            if (result < 0)
                give_up(g_strerror(-result));
        }
    }
    made_up_rank_free(made);
    return NULL;
}

static void start_recording(const char *path, const made_up_job *job)
{
    g_auto(hd_run) run = {.id = job->run_id,
                          .with_source = true,
                          .command = g_strsplit("srun ./app", " ", 0),
                          .start_epoch_ns = job->start_epoch_ns};
    g_autoptr(hd_writer) writer = hd_writer_new(path);
    g_autoptr(hd_job) empty = hd_job_new();
    hd_writer_add_job(writer, &run, empty);
    GError *error = NULL;
    if (!hd_writer_finish(writer, false, &error) || !hd_folder_create(job->folder, &error))
        give_up(error->message);
    hd_folder_write_outcome(job->folder, (hd_outcome){job->terminated ? 128 + SIGTERM : 0, 0});
    hd_folder_mark(job->folder, HD_MARK_OVER);
}

int main(int argc, char **argv)
{
    made_up_job job = {
        .run_id = RUN_ID, .start_epoch_ns = START_EPOCH_NS, .ranks_per_host = 64, .threads = 1};
    int paths = 2000;
    gboolean terminated = FALSE, older_slot = FALSE, counters = FALSE;
    const GOptionEntry options[] = {
        {"ranks", 0, 0, G_OPTION_ARG_INT, &job.ranks, "in the job", "N"},
        {"paths", 0, 0, G_OPTION_ARG_INT, &paths, "call paths of each thread (2000)", "N"},
        {"threads", 0, 0, G_OPTION_ARG_INT, &job.threads, "of each rank (1)", "N"},
        {"per-host", 0, 0, G_OPTION_ARG_INT, &job.ranks_per_host, "ranks on a host (64)", "N"},
        {"terminated", 0, 0, G_OPTION_ARG_NONE, &terminated, "SIGTERM ended the job", NULL},
        {"older", 0, 0, G_OPTION_ARG_NONE, &older_slot, "leave a periodic checkpoint too", NULL},
        {"counters", 0, 0, G_OPTION_ARG_NONE, &counters, "add made-up metrics", NULL},
        {0}};
    g_autoptr(GOptionContext) parser = g_option_context_new("--ranks N RECORDING");
    g_option_context_add_main_entries(parser, options, NULL);
    if (!g_option_context_parse(parser, &argc, &argv, NULL) || argc != 2 || job.ranks < 1 ||
        job.ranks > HD_RANKS_MAX || paths < 1 || paths > MOST_PATHS || job.threads < 1 ||
        job.threads > MOST_THREADS || job.ranks_per_host < 1)
        give_up(g_option_context_get_help(parser, TRUE, NULL));

    g_autofree char *folder = hd_folder_of(argv[1], job.run_id);
    job.folder = folder;
    job.terminated = terminated;
    job.older_slot = older_slot;
    job.counters = counters;
    job.program = made_up_program_new((uint32_t)paths);
    start_recording(argv[1], &job);
    g_autoptr(GPtrArray) writers = g_ptr_array_new();
    while (writers->len < g_get_num_processors())
        g_ptr_array_add(writers, g_thread_new("emulate", write_hosts, &job));
    for (guint i = 0; i < writers->len; i++)
        g_thread_join(writers->pdata[i]);
    made_up_program_clear(&job.program);
    return 0;
}
