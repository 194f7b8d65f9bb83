/* grouping PLACES: groups 100,000 emulated ranks that stand at that many places, each with its own
 * stack of 20 frames. Prints the seconds, the groups, and the peak memory in MB, input included. */
#include "host/fault/job_stacks.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#define RANKS 100000
#define FRAMES_IN_MPI 5
#define OWN_FRAMES 14

static hd_snapshot *emulate(GRand *generator, int32_t rank, int places)
{
    hd_thread_stack thread = {.thread = 1, .stack = hd_named_stack_new()};
    for (int i = 0; i < FRAMES_IN_MPI; i++)
        hd_named_stack_append(thread.stack, "progress_engine", "/build/mpi/progress.c",
                              g_rand_int_range(generator, 1, 1000));
    hd_named_stack_append(thread.stack, "MPI_Allreduce", NULL, 0);
    for (int i = 0; i < OWN_FRAMES; i++)
        hd_named_stack_append(thread.stack, "solver::Multigrid::relax",
                              "/home/user/app/multigrid.cpp", i == 0 ? rank % places : i);
    hd_snapshot *snapshot = hd_snapshot_new(1);
    g_array_append_val(snapshot->threads, thread);
    return snapshot;
}

int main(int argc, char **argv)
{
    int places = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    g_autoptr(GPtrArray) surveys = hd_surveys_new();
    for (int32_t rank = 0; rank < RANKS; rank++)
        g_ptr_array_add(hd_surveys_add(surveys, rank)->snapshots, emulate(generator, rank, places));

    gint64 start = g_get_monotonic_time();
    g_autoptr(hd_job_stacks) stacks = hd_job_stacks_new(surveys, RANKS, false);
    guint groups = hd_stack_groups_sorted(stacks->groups)->len;
    double seconds = (double)(g_get_monotonic_time() - start) / G_TIME_SPAN_SECOND;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%f %u %ld\n", seconds, groups, usage.ru_maxrss / 1024);
    return 0;
}
