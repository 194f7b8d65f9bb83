/* Explains a deadlock of 100,000 emulated ranks, and prints the time, the memory and the verdict.
 * With "cycle" all send in a ring; otherwise one waits for a message while the rest reduce. */
#include "core/os/clock.h"
#include "host/fault/stall.h"

#include <heddle/mpi_tool.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#define RANKS 100000
#define ODD_RANK 77777
#define DEPTH 20
#define NEIGHBOURS 6

static hd_id make_path(hd_paths *paths, const char *call)
{
    hd_id path = 0, file = hd_paths_add_file(paths, "/src/solver.c");
    for (uint32_t depth = 0; depth <= DEPTH; depth++) {
        hd_function named = {.name = depth < DEPTH ? "solve" : call,
                             .module = "",
                             .kind = depth < DEPTH ? HD_FRAME_NATIVE : HD_FRAME_MPI};
        hd_site site = {hd_paths_add_function(paths, named), file, depth + 1, false};
        path = hd_paths_add_path(paths, path, hd_paths_add_site(paths, site));
    }
    return path;
}

static void add_rank(GPtrArray *snapshots, int32_t rank, hd_id path, hd_operation_record operation)
{
    hd_process_snapshot *snapshot = hd_process_snapshots_add(snapshots, rank, 0);
    snapshot->ranks = RANKS;
    snapshot->exit_record =
        (hd_exit_record){.answered = 1, .mpi_phase = HD_MPI_STARTED, .steady = true};
    hd_thread_snapshot thread = {.path = path,
                                 .wait = {.function = operation.function, .doing = HD_DOING_MPI}};
    hd_snapshot_comm world = {.member = {HD_WORLD_COMM, MAX(operation.number, 3), 0, RANKS, false}};
    operation.comm = HD_WORLD_COMM;
    g_array_append_val(snapshot->threads, thread);
    g_array_append_val(snapshot->comms, world);
    g_array_append_val(snapshot->operations, operation);
    for (int32_t step = -NEIGHBOURS / 2; step <= NEIGHBOURS / 2; step++) {
        hd_channel_record channel = {HD_WORLD_COMM, (rank + step + RANKS) % RANKS, 0, 10, 10};
        channel.sent += step == 1 && operation.kind == HD_OPERATION_SEND;
        g_array_append_val(snapshot->channels, channel);
    }
}

int main(int count, char **arguments)
{
    bool cycle = count > 1 && strcmp(arguments[1], "cycle") == 0;
    g_autoptr(hd_paths) paths = hd_paths_new();
    g_autoptr(GPtrArray) snapshots = hd_process_snapshots_new();
    hd_id send = make_path(paths, "MPI_Send"), receive = make_path(paths, "MPI_Recv");
    hd_id reduce = make_path(paths, "MPI_Allreduce");
    for (int32_t rank = 0; rank < RANKS; rank++) {
        hd_operation_record operation = {
            .function = HEDDLE_MPI_Allreduce, .kind = HD_OPERATION_COLLECTIVE, .number = 4};
        if (cycle || rank == ODD_RANK)
            operation =
                (hd_operation_record){.function = cycle ? HEDDLE_MPI_Send : HEDDLE_MPI_Recv,
                                      .kind = cycle ? HD_OPERATION_SEND : HD_OPERATION_RECEIVE,
                                      .peer = (rank + 1) % RANKS};
        add_rank(snapshots, rank, cycle ? send : rank == ODD_RANK ? receive : reduce, operation);
    }
    uint64_t start_ns = hd_os_now_ns();
    hd_finding *finding = hd_explain_stall(&(hd_stall){paths, snapshots, 1, "1 s", true, false});
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    if (!finding)
        return 1;
    printf("%.2f s  %4ld MB  %.*s\n", (double)(hd_os_now_ns() - start_ns) / 1e9,
           usage.ru_maxrss / 1024, (int)strcspn(finding->message, "\n"), finding->message);
    hd_finding_free(finding);
    return 0;
}
