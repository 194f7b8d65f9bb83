/* grouping PLACES: groups 100,000 emulated ranks that stand at that many places, each with its own
 * stack of 20 frames. Prints the seconds, the groups, and the peak memory in MB, input included. */
#include "host/fault/job_stacks.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#define RANKS 100000
#define FRAMES_IN_MPI 5
#define OWN_FRAMES 14

static hd_id extend(hd_paths *paths, hd_id parent, const char *name, const char *file, int line)
{
    hd_function function = {.name = name, .module = "", .kind = hd_kind_of_symbol(name)};
    hd_site site = {hd_paths_add_function(paths, function), hd_paths_add_file(paths, file),
                    (uint32_t)line, false};
    return hd_paths_add_path(paths, parent, hd_paths_add_site(paths, site));
}

static void emulate(GRand *generator, hd_paths *paths, int places, hd_process_snapshot *snapshot)
{
    hd_id path = 0;
    for (int i = OWN_FRAMES; i-- > 0;)
        path = extend(paths, path, "solver::Multigrid::relax", "/home/user/app/multigrid.cpp",
                      i == 0 ? snapshot->rank % places : i);
    path = extend(paths, path, "MPI_Allreduce", NULL, 0);
    for (int i = 0; i < FRAMES_IN_MPI; i++)
        path = extend(paths, path, "progress_engine", "/build/mpi/progress.c",
                      g_rand_int_range(generator, 1, 1000));
    g_array_append_vals(snapshot->threads, &(hd_thread_snapshot){.tid = 1, .path = path}, 1);
}

int main(int argc, char **argv)
{
    int places = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    g_autoptr(hd_paths) paths = hd_paths_new();
    g_autoptr(GPtrArray) snapshots = hd_process_snapshots_new();
    for (int32_t rank = 0; rank < RANKS; rank++)
        emulate(generator, paths, places, hd_process_snapshots_add(snapshots, rank, 1));

    gint64 start = g_get_monotonic_time();
    g_autoptr(hd_job_stacks) stacks = hd_job_stacks_new(paths, snapshots, RANKS, false);
    guint groups = hd_stack_groups_sorted(stacks->groups)->len;
    double seconds = (double)(g_get_monotonic_time() - start) / G_TIME_SPAN_SECOND;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%f %u %ld\n", seconds, groups, usage.ru_maxrss / 1024);
    return 0;
}
