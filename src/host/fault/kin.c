#include "host/fault/kin.h"
#include "core/base/attributes.h"

#include <string.h>

/* The end of a killed process is when it was last seen alive. */
#define DYING_NS HD_SECOND
#define UNSEEN_NS (10 * HD_SECOND)

#define SNAPSHOT(snapshots, i) ((const hd_process_snapshot *)g_ptr_array_index(snapshots, i))

char *hd_snapshot_words(const GPtrArray *snapshots, const hd_process_snapshot *snapshot)
{
    guint sharing = 0;
    bool is_forked = false;
    for (guint i = 0; i < snapshots->len; i++) {
        const hd_process_snapshot *other = SNAPSHOT(snapshots, i);
        sharing += other->rank == snapshot->rank && other->pid != snapshot->pid;
        is_forked |=
            other->pid == snapshot->parent_pid && strcmp(other->program, snapshot->program) == 0;
    }
    if (snapshot->ranks > 1 && !sharing)
        return g_strdup_printf("rank %d", snapshot->rank);
    if (snapshot->ranks > 1)
        return g_strdup_printf("rank %d (%s, process %d)", snapshot->rank, snapshot->program,
                               snapshot->pid);
    if (is_forked)
        return g_strdup_printf("a child of %s (process %d)", snapshot->program, snapshot->pid);
    return g_strdup(snapshot->program);
}

const hd_process_snapshot *hd_parent_of(const GPtrArray *snapshots,
                                        const hd_process_snapshot *child)
{
    for (guint i = 0; i < snapshots->len; i++) {
        const hd_process_snapshot *other = SNAPSHOT(snapshots, i);
        if (other->pid == child->parent_pid && other->ending != HD_ENDING_EXEC &&
            g_strcmp0(other->host, child->host) == 0)
            return other;
    }
    return NULL;
}

/* It is not known who belonged to a group, so a process of that rank must have died just then. */
static bool hits(const hd_kill_record *sent, const hd_process_snapshot *sender,
                 const hd_process_snapshot *victim)
{
    if (sender == victim)
        return sent->hits_sender;
    return sent->target == victim->pid || (sent->target < 0 && sender->rank == victim->rank &&
                                           victim->start_epoch_ns < sent->epoch_ns &&
                                           victim->end_epoch_ns < sent->epoch_ns + DYING_NS &&
                                           victim->end_epoch_ns + UNSEEN_NS > sent->epoch_ns);
}

const hd_process_snapshot *hd_killer_of(const GPtrArray *snapshots,
                                        const hd_process_snapshot *victim)
{
    for (guint i = 0; i < snapshots->len; i++) {
        const hd_process_snapshot *other = SNAPSHOT(snapshots, i);
        for (guint k = 0; k < other->kills->len; k++) {
            if (hits(&g_array_index(other->kills, hd_kill_record, k), other, victim) &&
                strcmp(other->host, victim->host) == 0)
                return other;
        }
    }
    return NULL;
}

static bool killed_itself(const hd_process_snapshot *snapshot)
{
    const GArray *kills = snapshot->kills;
    return snapshot->was_killed && kills->len &&
           g_array_index(kills, hd_kill_record, kills->len - 1).hits_sender;
}

const hd_process_snapshot *hd_first_outlived(const GPtrArray *snapshots)
{
    const hd_process_snapshot *first = NULL;
    for (guint i = 0; i < snapshots->len; i++) {
        const hd_process_snapshot *snapshot = SNAPSHOT(snapshots, i);
        if ((!snapshot->was_outlived && !killed_itself(snapshot)) ||
            snapshot->exit_record.crash.kind ||
            (first && first->end_epoch_ns <= snapshot->end_epoch_ns))
            continue;
        if (snapshot->exit_record.mpi_phase || killed_itself(snapshot) ||
            !hd_killer_of(snapshots, snapshot))
            first = snapshot;
    }
    return first;
}
