#include "host/fault/script_ends.h"

/* Above this a status is that of `timeout`, or of a signal. */
#define HIGHEST_OWN_STATUS 123

static bool is_awaited(const hd_finding *finding, int32_t rank)
{
    bool awaited = finding->waits_for && hd_rank_set_contains(finding->waits_for, rank);
    for (guint i = 0; !awaited && finding->related && i < finding->related->len; i++)
        awaited = is_awaited(g_ptr_array_index(finding->related, i), rank);
    return awaited;
}

/* Many scripts end in sys.exit(main()). That is a fault only where it leaves other ranks behind. */
static bool strands_others(const hd_deaths *deaths, const GPtrArray *principals,
                           const hd_process_snapshot *leaver, const hd_finding *verdict)
{
    hd_crash_kind own = leaver->exit_record.crash.kind;
    if (own == HD_CRASH_MPI_ABORT || (own == HD_CRASH_EXIT && deaths->exit_status != 0))
        return true;
    if (verdict)
        return verdict->kind == HD_FINDING_DEADLOCK && is_awaited(verdict, leaver->rank);
    bool has_victim = false;
    for (guint i = 0; i < principals->len; i++) {
        const hd_process_snapshot *other = g_ptr_array_index(principals, i);
        /* The launcher reacts to the last that left. */
        if (other->exit_record.crash.kind || other->script_end.kind == HD_CRASH_SCRIPT_EXCEPTION ||
            other->script_end.epoch_ns > leaver->script_end.epoch_ns)
            return false;
        has_victim |= other->ending == HD_ENDING_SIGNAL && !other->script_end.kind;
    }
    return has_victim && leaver->ending == HD_ENDING_EXIT && deaths->exit_status > 0 &&
           deaths->exit_status <= HIGHEST_OWN_STATUS;
}

static uint64_t first_crash_ns(const hd_deaths *deaths)
{
    uint64_t first_ns = UINT64_MAX;
    for (guint i = 0; i < deaths->snapshots->len; i++) {
        const hd_process_snapshot *snapshot = g_ptr_array_index(deaths->snapshots, i);
        if (snapshot->exit_record.crash.kind)
            first_ns = MIN(first_ns, snapshot->exit_record.crash.epoch_ns);
    }
    return first_ns;
}

/* A job that starts another program afterwards has got over the failure, as over a probe's. */
static bool job_went_on(const GPtrArray *principals, const hd_process_snapshot *ended)
{
    for (guint i = 0; !hd_snapshot_is_alive(ended) && i < principals->len; i++) {
        const hd_process_snapshot *other = g_ptr_array_index(principals, i);
        bool is_fellow_rank = ended->ranks > 1 && other->world == ended->world;
        if (other->start_epoch_ns > ended->end_epoch_ns && !is_fellow_rank)
            return true;
    }
    return false;
}

bool hd_adopt_script_end(const hd_deaths *deaths, const hd_finding *verdict)
{
    if (deaths->exit_status == 0 && !verdict)
        return false;
    g_autoptr(GPtrArray) principals = hd_principals_of(deaths);
    hd_process_snapshot *first = NULL;
    uint64_t first_ns = first_crash_ns(deaths);
    for (guint i = 0; i < principals->len; i++) {
        hd_process_snapshot *snapshot = g_ptr_array_index(principals, i);
        const hd_script_end *end = &snapshot->script_end;
        if (end->kind && end->epoch_ns < first_ns &&
            (end->kind == HD_CRASH_SCRIPT_EXCEPTION ||
             strands_others(deaths, principals, snapshot, verdict)) &&
            !job_went_on(principals, snapshot)) {
            first = snapshot;
            first_ns = end->epoch_ns;
        }
    }
    if (!first)
        return false;
    first->exit_record.crash = (hd_crash){.epoch_ns = first_ns, .kind = first->script_end.kind};
    first->crash_path = first->script_end.path;
    return true;
}

void hd_make_consequence(hd_finding *crash, hd_finding *verdict)
{
    g_ptr_array_set_size(crash->related, 0);
    hd_finding *own = hd_finding_new(HD_FINDING_RELATED, verdict->ranks,
                                     verdict->culprit ? verdict->culprit->message : "waiting",
                                     g_array_ref(verdict->stack));
    own->waits_for = g_steal_pointer(&verdict->waits_for);
    g_ptr_array_insert(verdict->related, 0, own);
    while (verdict->related->len) {
        hd_finding *wait = g_ptr_array_steal_index(verdict->related, 0);
        g_autoptr(hd_rank_set) others = hd_rank_set_without(wait->ranks, crash->ranks);
        /* Where the dead rank waits to end says nothing. */
        if (others->len)
            g_ptr_array_add(crash->related, wait);
        else
            hd_finding_free(wait);
    }
    hd_finding_free(verdict);
}
