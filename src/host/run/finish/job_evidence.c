#include "host/run/finish/job_evidence.h"

#include "core/format/options.h"
#include "core/job/live.h"
#include "core/os/processes.h"
#include "host/merge/folder.h"
#include "host/model/rank_set.h"
#include "host/run/finish/supervisor.h"

#include <inttypes.h>

#define DYING_TRIES 15
#define DYING_PAUSE_US 20000

/* The run's first supervisors, as far as they ran in sight of this process. */
typedef struct {
    int32_t expected, found;
    GHashTable *hosts; /* each one's host, to whether its live folder is in sight */
} local_supervisors;

static void add_once(GPtrArray *texts, const char *text)
{
    if (!g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
        g_ptr_array_add(texts, g_strdup(text));
}

static void find_supervisors(const char *folder, local_supervisors *local,
                             hd_job_evidence *evidence)
{
    for (;; local->found++) {
        g_autofree hd_supervisor *next = hd_supervisor_read(folder, local->found);
        if (!next)
            return;
        local->expected = next->count;
        if (!hd_namespaces_are_in_sight(&next->namespaces))
            return;
        add_once(evidence->live_folders, next->live_folder);
        evidence->is_supervised |= hd_supervisor_is_seen_alive(next);
        g_hash_table_insert(local->hosts, g_strdup(next->host),
                            GINT_TO_POINTER(hd_supervisor_live_folder_is_in_sight(next)));
    }
}

/* This finds shells and launchers too, which have no segment but may yet start a program. */
static pid_t find_process(uint64_t run_id)
{
    g_autofree char *value = g_strdup_printf("%" PRIx64, run_id);
    return hd_os_find_by_variable(HD_VARIABLE_RUN_ID, value);
}

/* A process that was killed a moment ago may not be gone yet. */
static pid_t find_survivor(uint64_t run_id)
{
    pid_t found = find_process(run_id);
    for (int tries = 0; found > 0 && tries < DYING_TRIES; tries++) {
        g_usleep(DYING_PAUSE_US);
        found = find_process(run_id);
    }
    return found;
}

static bool has_ended(const hd_index_entry *entry)
{
    return entry->ending != HD_ENDING_UNSEEN ||
           g_array_index(entry->sources, hd_index_source, 0).slot == HD_SLOT_SALVAGED;
}

static bool all_have_ended(const hd_checkpoint_index *checkpoints, const local_supervisors *local)
{
    g_autoptr(hd_rank_set) ended = hd_rank_set_new();
    int32_t ranks = 0;
    for (guint i = 0; i < checkpoints->entries->len; i++) {
        const hd_index_entry *entry = g_ptr_array_index(checkpoints->entries, i);
        bool is_local = g_hash_table_contains(local->hosts, entry->host);
        if (!is_local && !has_ended(entry))
            return false;
        /* The program that follows an exec may be too young to have written anything. */
        if (entry->rank != HD_NO_RANK && (is_local || entry->ending != HD_ENDING_EXEC))
            hd_rank_set_add(ended, entry->rank);
        ranks = MAX(ranks, entry->ranks);
    }
    int32_t expected = local->expected ? local->expected : ranks;
    /* Where each rank has a supervisor in sight, none can be on its way on another host. */
    bool may_be_elsewhere = local->expected == 1 && (checkpoints->entries->len == 0 ||
                                                     hd_rank_set_size(ended) < (uint64_t)ranks);
    return expected > 0 && local->found >= expected && !may_be_elsewhere;
}

/* A container may have its host's name but not its live folder, or the reverse. */
static void note_hosts_in_sight(hd_checkpoint_index *checkpoints, const local_supervisors *local)
{
    GHashTableIter hosts;
    g_hash_table_iter_init(&hosts, local->hosts);
    for (gpointer host, is_in_sight; g_hash_table_iter_next(&hosts, &host, &is_in_sight);) {
        if (is_in_sight)
            g_hash_table_add(checkpoints->hosts_in_sight, g_strdup(host));
        else
            g_hash_table_remove(checkpoints->hosts_in_sight, host);
    }
}

hd_job_evidence hd_job_evidence_gather(const hd_worker_pool *pool, const char *folder,
                                       uint64_t run_id)
{
    hd_job_evidence evidence = {.live_folders = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GHashTable) hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    local_supervisors local = {.hosts = hosts};
    add_once(evidence.live_folders, hd_live_folder(g_getenv(HD_VARIABLE_LIVE)));
    find_supervisors(folder, &local, &evidence);
    g_ptr_array_add(evidence.live_folders, NULL);

    /* The proof comes before the checkpoint index, which could otherwise lack a process's last
     * data. */
    bool is_said_over = hd_folder_has_mark(folder, HD_MARK_OVER);
    pid_t survivor = is_said_over || evidence.is_supervised ? 0 : find_survivor(run_id);
    hd_checkpoint_index *checkpoints = evidence.checkpoints = hd_checkpoint_index_gather_by(
        pool, folder, run_id, (const char **)evidence.live_folders->pdata);
    /* A process shows no environment for a moment during an exec, so one look is not enough. */
    if (!is_said_over && !evidence.is_supervised && survivor == 0)
        survivor = find_process(run_id);
    evidence.survivor = MAX(survivor, 0);

    if (is_said_over)
        checkpoints->state = HD_JOB_OVER;
    else if (evidence.is_supervised || survivor > 0 || checkpoints->has_living)
        checkpoints->state = HD_JOB_RUNNING;
    else
        checkpoints->state =
            survivor == 0 && all_have_ended(checkpoints, &local) ? HD_JOB_OVER : HD_JOB_UNKNOWN;
    note_hosts_in_sight(checkpoints, &local);
    return evidence;
}

void hd_job_evidence_clear(hd_job_evidence *evidence)
{
    g_clear_pointer(&evidence->checkpoints, hd_checkpoint_index_free);
    g_clear_pointer(&evidence->live_folders, g_ptr_array_unref);
}
