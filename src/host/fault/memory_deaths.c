#include "host/fault/memory_deaths.h"

#include "core/base/attributes.h"
#include "core/os/signal_facts.h"
#include "host/fault/whereabouts.h"
#include "host/memory/history.h"
#include "host/util/figures.h"

#include <string.h>

/* A stretch explains the kill if some process grew in it by this part of what all of them held. */
#define LEAST_RECENT_SHARE 0.05
/* A program may get over a failed allocation. One that is older than the first time is only
 * mentioned, and one that is older than the second is not. */
#define CAUSING_NS (250 * HD_MILLISECOND)
#define TELLING_NS (5 * HD_SECOND)
/* An element of an array that is at NULL, or at MAP_FAILED. */
#define NEAR_NULL_BYTES (1ULL << 22)

const hd_process_snapshot *hd_victim_of_memory(const GPtrArray *snapshots,
                                               const hd_process_snapshot *first)
{
    if (first && first->memory.has_new_kills)
        return first;
    /* The launcher may have killed the others at once. The kernel chooses the largest. */
    const hd_process_snapshot *largest = NULL;
    for (guint i = 0; i < snapshots->len; i++) {
        const hd_process_snapshot *snapshot = snapshots->pdata[i];
        if (snapshot->was_killed && snapshot->memory.has_new_kills &&
            (!largest || snapshot->memory.resident_bytes > largest->memory.resident_bytes))
            largest = snapshot;
    }
    return largest;
}

static bool shares_limit(const hd_process_snapshot *other, const hd_process_snapshot *victim)
{
    return other->memory.limit.scope == victim->memory.limit.scope &&
           strcmp(other->host, victim->host) == 0 &&
           (other->ending == HD_ENDING_UNSEEN || other->end_epoch_ns >= victim->end_epoch_ns);
}

guint hd_count_beside(const GPtrArray *snapshots, const hd_process_snapshot *victim)
{
    guint count = 0;
    for (guint i = 0; i < snapshots->len; i++)
        count += shares_limit(snapshots->pdata[i], victim);
    return count;
}

static uint64_t held_beside(const GPtrArray *snapshots, const hd_process_snapshot *victim)
{
    uint64_t bytes = 0;
    for (guint i = 0; i < snapshots->len; i++) {
        const hd_process_snapshot *other = snapshots->pdata[i];
        bytes += shares_limit(other, victim) ? other->resident_bytes : 0;
    }
    return bytes;
}

const hd_process_snapshot *hd_grower_beside(const GPtrArray *snapshots,
                                            const hd_process_snapshot *victim, hd_growth *growth)
{
    const hd_process_snapshot *grower = victim;
    double held_bytes = (double)held_beside(snapshots, victim);
    for (uint32_t stretch = 0; stretch < HD_RECENT_STRETCHES; stretch++) {
        for (guint i = 0; i < snapshots->len; i++) {
            const hd_process_snapshot *other = snapshots->pdata[i];
            if (shares_limit(other, victim) &&
                other->memory.recent[stretch].bytes > grower->memory.recent[stretch].bytes)
                grower = other;
        }
        *growth = grower->memory.recent[stretch];
        if ((double)growth->bytes >= LEAST_RECENT_SHARE * held_bytes)
            break;
    }
    return growth->path ? grower : NULL;
}

void hd_blame_growth(const hd_paths *paths, int32_t rank, const hd_growth *growth,
                     hd_finding *finding)
{
    hd_finding_move(finding, hd_snapshot_stack(paths, growth->path), "last seen before the kill");
    g_array_unref(finding->ranks);
    finding->ranks = hd_rank_set_of(rank, rank);
    finding->bytes = growth->bytes;
}

static bool met_null(const hd_crash *crash)
{
    return crash->kind == HD_CRASH_SIGNAL && crash->signal == HD_SIGSEGV && crash->code > 0 &&
           crash->code != HD_SI_KERNEL && !crash->overflowed &&
           crash->address + 1 <= NEAR_NULL_BYTES;
}

void hd_explain_failed_allocation(const hd_paths *paths, const hd_process_snapshot *snapshot,
                                  hd_finding *finding)
{
    const hd_last_memory *memory = &snapshot->memory;
    uint64_t age_ns = memory->failed_allocation_ns;
    if (!age_ns || age_ns > TELLING_NS)
        return;
    if (age_ns <= CAUSING_NS && met_null(&snapshot->exit_record.crash)) {
        finding->cause = HD_CAUSE_OUT_OF_MEMORY;
        g_free(finding->cure);
        finding->cure = g_strdup("Check what malloc returns, and the size that was asked for. Or "
                                 "give the job more memory.");
    }
    g_autofree char *when = age_ns <= CAUSING_NS
                                ? g_strdup("just before")
                                : g_strdup_printf("up to %s earlier", hd_nanoseconds(age_ns).text);
    g_autofree char *limit =
        memory->address_limit_bytes
            ? g_strdup_printf(" and a ulimit of %s", hd_bytes(memory->address_limit_bytes).text)
            : g_strdup("");
    g_autofree char *message = g_strdup(finding->message);
    hd_finding_say(finding, "%s\nAn allocation had failed %s (ENOMEM), with %s resident%s.",
                   message, when, hd_bytes(memory->resident_bytes).text, limit);
    if (memory->steady.path && hd_growth_matters(&memory->steady, memory->resident_bytes))
        g_ptr_array_insert(finding->related, 0,
                           hd_finding_of_rank(HD_FINDING_RELATED, snapshot->rank,
                                              "grew steadily here",
                                              hd_snapshot_stack(paths, memory->steady.path)));
}
