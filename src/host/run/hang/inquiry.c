#include "host/run/hang/inquiry.h"

#include "core/base/attributes.h"
#include "core/os/clock.h"
#include "host/fault/read_snapshots.h"
#include "host/fault/stall.h"
#include "host/run/hang/heartbeats.h"

#define ANSWER_PATIENCE_NS (1500 * HD_MILLISECOND)

uint64_t hd_call_roll(const char *folder, hd_request_reason reason, hd_launch_tag called,
                      int32_t processes)
{
    hd_snapshot_request call = hd_snapshot_request_make(folder, reason, called);
    hd_snapshot_request_await(folder, call, processes, ANSWER_PATIENCE_NS);
    return call.token;
}

uint64_t hd_look_twice(const char *folder, hd_launch_tag called, int32_t processes)
{
    hd_call_roll(folder, HD_REQUEST_LOOK, called, processes);
    return hd_call_roll(folder, HD_REQUEST_LOOK, called, processes);
}

hd_finding *hd_prove_deadlock(const char *folder, uint64_t run_id)
{
    /* A look must not take the place of the call of a job that is ending. */
    hd_snapshot_request latest = {0};
    hd_note_read(folder, HD_FILE_REQUEST, &latest, sizeof latest);
    if (latest.reason == HD_REQUEST_END ||
        (latest.reason == HD_REQUEST_DEATH && latest.token + HD_AFTERMATH_NS > hd_os_epoch_ns()))
        return NULL;
    hd_heartbeats *heartbeats = hd_heartbeats_new(folder, HD_SECOND);
    g_array_unref(hd_heartbeats_read(heartbeats));
    int32_t processes = hd_heartbeats_processes(heartbeats);
    hd_heartbeats_free(heartbeats);
    if (processes == 0)
        return NULL;
    /* Heartbeats may be minutes apart, and a wait is known only after a whole span in it. */
    hd_call_roll(folder, HD_REQUEST_LOOK, HD_ALL_LAUNCHES, processes);
    uint64_t token = hd_look_twice(folder, HD_ALL_LAUNCHES, processes);
    g_autoptr(hd_job) job = hd_job_new();
    g_autoptr(GPtrArray) snapshots =
        hd_process_snapshots_gather(folder, run_id, HD_ALL_LAUNCHES, job);
    return hd_explain_stall(
        &(hd_stall){.paths = job->paths, .snapshots = snapshots, .token = token});
}
