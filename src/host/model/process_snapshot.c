#include "host/model/process_snapshot.h"

static void free_snapshot(gpointer element)
{
    hd_process_snapshot *snapshot = element;
    g_free(snapshot->host);
    g_free(snapshot->program);
    g_free(snapshot->message);
    g_free(snapshot->exception);
    g_free(snapshot->script_end.exception);
    g_free(snapshot->script_end.message);
    g_array_unref(snapshot->kills);
    g_array_unref(snapshot->threads);
    g_array_unref(snapshot->calls);
    g_array_unref(snapshot->operations);
    g_array_unref(snapshot->comms);
    g_array_unref(snapshot->channels);
    g_free(snapshot->problem);
    g_clear_pointer(&snapshot->pending, g_array_unref);
    g_free(snapshot->pending_problem);
    g_clear_pointer(&snapshot->earlier, free_snapshot);
    g_free(snapshot);
}

GPtrArray *hd_process_snapshots_new(void)
{
    return g_ptr_array_new_with_free_func(free_snapshot);
}

static hd_process_snapshot empty_snapshot(int32_t rank, int32_t pid)
{
    return (hd_process_snapshot){.rank = rank,
                                 .pid = pid,
                                 .kills = g_array_new(FALSE, FALSE, sizeof(hd_kill_record)),
                                 .threads = g_array_new(FALSE, FALSE, sizeof(hd_thread_snapshot)),
                                 .calls = g_array_new(FALSE, FALSE, sizeof(hd_snapshot_call)),
                                 .operations =
                                     g_array_new(FALSE, FALSE, sizeof(hd_operation_record)),
                                 .comms = g_array_new(FALSE, FALSE, sizeof(hd_snapshot_comm)),
                                 .channels = g_array_new(FALSE, FALSE, sizeof(hd_channel_record))};
}

hd_process_snapshot *hd_process_snapshots_add(GPtrArray *snapshots, int32_t rank, int32_t pid)
{
    hd_process_snapshot *snapshot = g_new(hd_process_snapshot, 1);
    *snapshot = empty_snapshot(rank, pid);
    g_ptr_array_add(snapshots, snapshot);
    return snapshot;
}

void hd_process_snapshot_renew(hd_process_snapshot *snapshot)
{
    hd_process_snapshot *earlier = g_memdup2(snapshot, sizeof *snapshot);
    *snapshot = empty_snapshot(earlier->rank, earlier->pid);
    snapshot->earlier = earlier;
}
