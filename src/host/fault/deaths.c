#include "host/fault/deaths.h"

#include "core/base/attributes.h"
#include "core/os/signal_facts.h"
#include "host/fault/crash_cause.h"
#include "host/fault/memory_deaths.h"
#include "host/fault/whereabouts.h"
#include "host/memory/history.h"
#include "host/memory/limit_words.h"
#include "host/model/id_map.h"

#include <signal.h>
#include <string.h>

/* A process is seen alive every few dozen milliseconds, so closer deaths cannot be ordered. */
#define CLEAR_LEAD_NS (200 * HD_MILLISECOND)
#define BRIEF_PLACES 3

#define SNAPSHOT(deaths, i) ((const hd_process_snapshot *)g_ptr_array_index((deaths)->snapshots, i))

static bool has_ranks(const hd_deaths *deaths)
{
    return deaths->snapshots->len > 0 && SNAPSHOT(deaths, deaths->snapshots->len - 1)->ranks > 1;
}

static char *name_of(const hd_deaths *deaths, const hd_process_snapshot *snapshot)
{
    guint sharing = 0;
    bool is_forked = false;
    for (guint i = 0; i < deaths->snapshots->len; i++) {
        const hd_process_snapshot *other = SNAPSHOT(deaths, i);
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

static hd_finding *last_calls(const hd_deaths *deaths, const hd_process_snapshot *snapshot)
{
    hd_named_stack *calls = hd_named_stack_new();
    for (guint i = 0; i < snapshot->calls->len; i++) {
        const hd_snapshot_call *entry = &g_array_index(snapshot->calls, hd_snapshot_call, i);
        const hd_site *site =
            hd_paths_site(deaths->paths, hd_paths_path(deaths->paths, entry->site)->site);
        g_autofree char *words = hd_recent_call_words(&entry->call);
        hd_named_stack_append(calls, words, hd_paths_file(deaths->paths, site->file), site->line);
    }
    return hd_finding_of_rank(HD_FINDING_RELATED, snapshot->rank, "latest MPI calls", calls);
}

static void add_other(hd_whereabouts *places, const hd_process_snapshot *other, uint64_t death_ns)
{
    bool had_ended = other->ending != HD_ENDING_UNSEEN && other->end_epoch_ns < death_ns;
    if (other->exit_record.crash.kind && !had_ended)
        hd_whereabouts_add(places, other->rank,
                           &(hd_thread_snapshot){.path = other->crash_path, .fresh = true},
                           "failed later", true);
    else if (!had_ended && other->threads->len)
        hd_whereabouts_add_snapshot(places, other);
    else if (other->exit_record.mpi_phase == HD_MPI_FINALIZING)
        hd_whereabouts_add(places, other->rank, NULL, "finished", false);
}

/* A crash at `path`, which is where the thread `place` was. It has no message yet. */
static hd_finding *blame(const hd_deaths *deaths, const hd_process_snapshot *snapshot, hd_id path,
                         uint32_t place, uint64_t death_ns)
{
    hd_finding *finding = hd_finding_of_rank(HD_FINDING_CRASH, snapshot->rank, NULL,
                                             hd_snapshot_stack(deaths->paths, path));
    hd_whereabouts *places = hd_whereabouts_new(deaths->paths);
    for (guint i = 0; i < deaths->snapshots->len; i++) {
        const hd_process_snapshot *other = SNAPSHOT(deaths, i);
        if (other != snapshot && other->world == snapshot->world &&
            other->start_epoch_ns < death_ns)
            add_other(places, other, death_ns);
    }
    for (guint i = 0; i < snapshot->threads->len; i++) {
        if (hd_snapshot_thread_at(snapshot, i)->number != place)
            hd_whereabouts_add(places, snapshot->rank, hd_snapshot_thread_at(snapshot, i), NULL,
                               false);
    }
    hd_whereabouts_finish(places, finding);
    if (snapshot->calls->len)
        g_ptr_array_insert(finding->related, (int)MIN(finding->related->len, BRIEF_PLACES),
                           last_calls(deaths, snapshot));
    return finding;
}

/* An exit is a fault only if it brought the job down. */
static bool has_crashed(const hd_deaths *deaths, const hd_process_snapshot *snapshot)
{
    return snapshot->exit_record.crash.kind &&
           (snapshot->exit_record.crash.kind != HD_CRASH_EXIT || deaths->exit_status != 0);
}

/* Hosts' clocks may differ, but a rank that answered a call before it failed was not the first. */
static bool failed_before(const hd_process_snapshot *snapshot, const hd_process_snapshot *other)
{
    if (snapshot->exit_record.crash.follows_call != other->exit_record.crash.follows_call)
        return other->exit_record.crash.follows_call;
    return snapshot->exit_record.crash.epoch_ns < other->exit_record.crash.epoch_ns;
}

static const hd_process_snapshot *first_crash(const hd_deaths *deaths)
{
    const hd_process_snapshot *first = NULL;
    for (guint i = 0; i < deaths->snapshots->len; i++) {
        const hd_process_snapshot *snapshot = SNAPSHOT(deaths, i);
        if (has_crashed(deaths, snapshot) && (!first || failed_before(snapshot, first)))
            first = snapshot;
    }
    return first;
}

hd_finding *hd_explain_crash(const hd_deaths *deaths)
{
    const hd_process_snapshot *snapshot = first_crash(deaths);
    if (!snapshot)
        return NULL;
    const hd_crash *crash = &snapshot->exit_record.crash;
    hd_finding *finding =
        blame(deaths, snapshot, snapshot->crash_path, crash->thread, crash->epoch_ns);
    g_autofree char *name = name_of(deaths, snapshot), *cause = hd_crash_cause(snapshot, finding);
    hd_finding_say(finding, "Crash of %s: %s.", name, cause);
    hd_explain_failed_allocation(deaths->paths, snapshot, finding);
    return finding;
}

GPtrArray *hd_principals_of(const hd_deaths *deaths)
{
    g_autoptr(hd_id_map) pids = hd_id_map_new();
    for (guint i = 0; i < deaths->snapshots->len; i++)
        hd_id_map_add(pids, g_str_hash(SNAPSHOT(deaths, i)->host), SNAPSHOT(deaths, i)->pid, 1);
    GPtrArray *principals = g_ptr_array_new();
    for (guint i = 0; i < deaths->snapshots->len; i++) {
        hd_process_snapshot *snapshot = g_ptr_array_index(deaths->snapshots, i);
        if (snapshot->ending != HD_ENDING_EXEC &&
            (snapshot->exit_record.mpi_phase ||
             !hd_id_map_find(pids, g_str_hash(snapshot->host), snapshot->parent_pid)))
            g_ptr_array_add(principals, snapshot);
    }
    return principals;
}

static bool ended_early(const hd_process_snapshot *snapshot)
{
    return snapshot->was_killed || snapshot->ending == HD_ENDING_SIGNAL ||
           snapshot->exit_record.crash.kind;
}

/* The one process that died unasked, clearly before the others did. */
static const hd_process_snapshot *first_killed(const hd_deaths *deaths, const GPtrArray *principals)
{
    const hd_process_snapshot *first = NULL;
    uint64_t others_ns = UINT64_MAX;
    for (guint i = 0; i < principals->len; i++) {
        const hd_process_snapshot *snapshot = g_ptr_array_index(principals, i);
        if (snapshot->was_killed && snapshot->pid == deaths->killed.pid &&
            strncmp(snapshot->host, deaths->killed.host, sizeof deaths->killed.host) == 0)
            return snapshot;
        if (!ended_early(snapshot))
            continue;
        const hd_process_snapshot *later = snapshot;
        if (!first || snapshot->end_epoch_ns < first->end_epoch_ns)
            later = first, first = snapshot;
        others_ns = later ? MIN(others_ns, later->end_epoch_ns) : others_ns;
    }
    return first && first->was_killed && others_ns - first->end_epoch_ns > CLEAR_LEAD_NS ? first
                                                                                         : NULL;
}

static hd_finding *blame_last_place(const hd_deaths *deaths, const hd_process_snapshot *snapshot)
{
    const hd_thread_snapshot *thread = hd_snapshot_leader(snapshot);
    return blame(deaths, snapshot, thread ? thread->path : 0, thread ? thread->number : 0,
                 snapshot->end_epoch_ns);
}

static hd_finding *explain_lack_of_memory(const hd_deaths *deaths,
                                          const hd_process_snapshot *victim)
{
    hd_finding *finding = blame_last_place(deaths, victim);
    hd_growth growth;
    const hd_process_snapshot *grower = hd_grower_beside(deaths->snapshots, victim, &growth);
    g_autofree char *name = name_of(deaths, victim), *place = NULL;
    if (grower) {
        g_autofree char *culprit = name_of(deaths, grower);
        place =
            g_strdup_printf("In the last %s, %s grew by %s, most of all at the place shown.",
                            hd_nanoseconds(growth.ns).text, culprit, hd_bytes(growth.bytes).text);
        hd_blame_growth(deaths->paths, grower->rank, &growth, finding);
    }
    finding->cause = HD_CAUSE_OUT_OF_MEMORY;
    finding->cure = g_strdup("Free or reuse the memory that grew. If all of it is needed, give the "
                             "job more, or run fewer ranks on each host.");
    guint sharing = hd_count_beside(deaths->snapshots, victim);
    g_autofree char *shared = sharing > 1 ? g_strdup_printf(" for %u processes", sharing) : NULL;
    hd_finding_say(finding, "Out of memory: the kernel killed %s on %s. It held %s of %s%s.\n%s",
                   name, victim->host, hd_bytes(victim->resident_bytes).text,
                   hd_limit_words(victim->memory.limit).text, shared ? shared : "",
                   place ? place : "The place shown is where it was last seen.");
    return finding;
}

static hd_finding *explain_kill(const hd_deaths *deaths, const hd_process_snapshot *snapshot)
{
    /* Hydra exits with the bare number. */
    int status = deaths->exit_status,
        signal = hd_signal_recorded(status > 128 ? status - 128 : status);
    bool is_known = status == SIGKILL || (status > 128 && status <= 128 + HD_SIGSYS);
    g_autofree char *name = name_of(deaths, snapshot), *cause = hd_signal_name(signal);
    g_autofree char *memory = g_format_size(snapshot->resident_bytes);
    hd_finding *finding = blame_last_place(deaths, snapshot);
    finding->cause = is_known && signal != SIGKILL ? HD_CAUSE_SIGNAL : HD_CAUSE_KILLED;
    const hd_growth *growth = &snapshot->memory.steady;
    bool grew = finding->cause == HD_CAUSE_KILLED && growth->path &&
                hd_growth_matters(growth, snapshot->resident_bytes);
    if (grew)
        hd_blame_growth(deaths->paths, snapshot->rank, growth, finding);
    hd_finding_say(
        finding, "Crash of %s: it was killed by %s on %s, with %s of memory in use.\n%s%s", name,
        is_known ? cause : "a signal that heddle could not catch", snapshot->host, memory,
        finding->cause == HD_CAUSE_KILLED ? "It is not known who killed it. "
                                          : "The thread had blocked or ignored that signal. ",
        grew ? "Its memory had grown steadily, at the place shown."
             : "The place shown is where it was last seen.");
    return finding;
}

static hd_finding *explain_interruption(const hd_deaths *deaths, const GPtrArray *principals)
{
    const hd_process_snapshot *first = NULL;
    hd_whereabouts *places = hd_whereabouts_new(deaths->paths);
    for (guint i = 0; i < principals->len; i++) {
        const hd_process_snapshot *snapshot = g_ptr_array_index(principals, i);
        if (snapshot->ending == HD_ENDING_SIGNAL &&
            (!first || snapshot->end_epoch_ns < first->end_epoch_ns))
            first = snapshot;
        hd_whereabouts_add_snapshot(places, snapshot);
    }
    g_autofree char *signal = first ? hd_signal_name(first->ending_signal) : NULL;
    hd_finding *finding = hd_finding_new(HD_FINDING_INTERRUPTED, NULL, NULL, NULL);
    hd_finding_say(finding, "The job was ended by %s. This is where %s.",
                   signal ? signal : "its launcher, or by SIGKILL",
                   has_ranks(deaths) ? "its ranks were" : "it was");
    hd_whereabouts_finish(places, finding);
    return finding;
}

hd_finding *hd_explain_death(const hd_deaths *deaths)
{
    g_autoptr(GPtrArray) principals = hd_principals_of(deaths);
    const hd_process_snapshot *crashed = first_crash(deaths),
                              *killed = first_killed(deaths, principals);
    /* Hydra exits with 0 after passing on some signals. */
    bool has_failed = deaths->exit_status != 0;
    const hd_process_snapshot *victim = hd_victim_of_memory(deaths->snapshots, killed);
    killed = victim ? victim : killed;
    if (killed && has_failed &&
        (!crashed || killed->end_epoch_ns < crashed->exit_record.crash.epoch_ns) &&
        !killed->exit_record.crash.kind)
        return victim ? explain_lack_of_memory(deaths, victim) : explain_kill(deaths, killed);
    if (crashed)
        return hd_explain_crash(deaths);
    for (guint i = 0; i < principals->len; i++) {
        const hd_process_snapshot *snapshot = g_ptr_array_index(principals, i);
        if (ended_early(snapshot) && !snapshot->exit_record.crash.kind &&
            (has_failed || snapshot->exit_record.mpi_phase))
            return explain_interruption(deaths, principals);
    }
    return NULL;
}
