#include "host/fault/time_limit.h"

#include "core/base/attributes.h"
#include "host/util/figures.h"

/* A shorter rest than both of these may be an ordinary part of the job. */
#define LEAST_STILL_NS HD_SECOND
#define LEAST_STILL_SHARE 0.1

hd_motion hd_last_motion(const GPtrArray *snapshots)
{
    uint64_t start_ns = UINT64_MAX, end_ns = 0, ran_ns = 0, communicated_ns = 0;
    hd_motion motion = {0};
    bool has_run = false;
    for (guint i = 0; i < snapshots->len; i++) {
        const hd_process_snapshot *snapshot = snapshots->pdata[i];
        start_ns = MIN(start_ns, snapshot->start_epoch_ns);
        /* Of a host that was lost, the last checkpoint may be old. */
        end_ns = MAX(end_ns, snapshot->has_pulse ? snapshot->end_epoch_ns : 0);
        ran_ns = MAX(ran_ns, snapshot->start_epoch_ns + snapshot->pulse.ran_ns);
        communicated_ns =
            MAX(communicated_ns, snapshot->start_epoch_ns + snapshot->pulse.communicated_ns);
        has_run |= snapshot->pulse.ran_ns != 0;
        motion.waits_in_mpi |= snapshot->waits_in_mpi;
    }
    /* Without samples, no thread is ever seen to run. */
    if (!end_ns || (!has_run && !motion.waits_in_mpi))
        return (hd_motion){0};
    uint64_t least_ns =
        MAX(LEAST_STILL_NS, (uint64_t)(LEAST_STILL_SHARE * (double)(end_ns - start_ns)));
    uint64_t moved_ns =
        MIN(motion.waits_in_mpi ? communicated_ns : MAX(ran_ns, communicated_ns), end_ns);
    motion.runs = ran_ns + least_ns > end_ns;
    motion.since_ns = moved_ns - start_ns;
    motion.still_ns = end_ns - moved_ns;
    motion.is_still = motion.still_ns >= least_ns;
    /* While some ranks compute, the others may only be waiting for the end of a long step. */
    motion.cause = motion.is_still && (!motion.runs || motion.still_ns > motion.since_ns)
                       ? HD_CAUSE_STUCK
                       : HD_CAUSE_ADVANCING;
    /* In so short a job nothing could have been called stuck. */
    return end_ns - start_ns > least_ns ? motion : (hd_motion){0};
}

char *hd_motion_words(hd_motion motion)
{
    if (!motion.cause || !motion.is_still)
        return g_strdup(motion.cause ? " It was still advancing." : "");
    hd_figure since = hd_nanoseconds(motion.since_ns), still = hd_nanoseconds(motion.still_ns);
    if (motion.runs)
        return g_strdup_printf(
            " No rank had communicated since %s after its start.\nFor the last %s, some waited in "
            "MPI while others computed, %s.",
            since.text, still.text,
            motion.cause == HD_CAUSE_STUCK ? "which may be stuck in an endless loop"
                                           : "which may be one long step");
    return g_strdup_printf(" It had been stuck since %s after its start.\nFor the last %s, %s.",
                           since.text, still.text,
                           motion.waits_in_mpi
                               ? "ranks waited in MPI, and none communicated or worked"
                               : "no thread did any work");
}
