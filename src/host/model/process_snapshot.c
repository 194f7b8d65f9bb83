#include "host/model/process_snapshot.h"

static void free_snapshot(gpointer element)
{
    hd_process_snapshot *snapshot = element;
    g_free(snapshot->host);
    g_free(snapshot->program);
    g_free(snapshot->message);
    g_free(snapshot->exception);
    g_array_unref(snapshot->threads);
    g_array_unref(snapshot->calls);
    g_array_unref(snapshot->operations);
    g_array_unref(snapshot->comms);
    g_array_unref(snapshot->channels);
    g_free(snapshot);
}

GPtrArray *hd_process_snapshots_new(void)
{
    return g_ptr_array_new_with_free_func(free_snapshot);
}

hd_process_snapshot *hd_process_snapshots_add(GPtrArray *snapshots)
{
    hd_process_snapshot *snapshot = g_new(hd_process_snapshot, 1);
    *snapshot =
        (hd_process_snapshot){.threads = g_array_new(FALSE, FALSE, sizeof(hd_thread_snapshot)),
                              .calls = g_array_new(FALSE, FALSE, sizeof(hd_snapshot_call)),
                              .operations = g_array_new(FALSE, FALSE, sizeof(hd_operation_record)),
                              .comms = g_array_new(FALSE, FALSE, sizeof(hd_snapshot_comm)),
                              .channels = g_array_new(FALSE, FALSE, sizeof(hd_channel_record))};
    g_ptr_array_add(snapshots, snapshot);
    return snapshot;
}
