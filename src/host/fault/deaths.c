#include "host/fault/deaths.h"

#include "core/base/attributes.h"
#include "core/os/signal_facts.h"
#include "host/fault/crash_cause.h"
#include "host/fault/kin.h"
#include "host/fault/memory_deaths.h"
#include "host/fault/overflows.h"
#include "host/fault/shortages.h"
#include "host/fault/time_limit.h"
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
    return hd_finding_of_rank(HD_FINDING_RELATED, snapshot->rank, HD_LATEST_CALLS, calls);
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

/* Hydra then passes on the status of the rank that left, which is 0 after Fortran's STOP. */
static bool has_cut_off_ranks(const hd_deaths *deaths)
{
    for (guint i = 0; i < deaths->snapshots->len; i++) {
        const hd_process_snapshot *snapshot = SNAPSHOT(deaths, i);
        if (snapshot->exit_record.mpi_phase && !snapshot->exit_record.crash.kind &&
            (snapshot->was_killed || snapshot->ending == HD_ENDING_SIGNAL))
            return true;
    }
    return false;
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
    /* An exit is a fault only if it brought the job down. */
    bool exits_count = deaths->exit_status != 0 || has_cut_off_ranks(deaths);
    const hd_process_snapshot *first = NULL;
    for (guint i = 0; i < deaths->snapshots->len; i++) {
        const hd_process_snapshot *snapshot = SNAPSHOT(deaths, i);
        hd_crash_kind kind = snapshot->exit_record.crash.kind;
        if (kind && (kind != HD_CRASH_EXIT || exits_count) &&
            (!first || failed_before(snapshot, first)))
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
    g_autofree char *name = hd_snapshot_words(deaths->snapshots, snapshot),
                    *cause = hd_crash_cause(snapshot, finding);
    hd_finding_say(finding, "Crash of %s: %s.", name, cause);
    const hd_process_snapshot *short_one =
        hd_short_of_something(deaths->snapshots, snapshot, crash->epoch_ns);
    if (crash->overflowed)
        hd_explain_overflow(deaths->paths, &snapshot->overflow, finding);
    else if (short_one)
        hd_blame_shortage(deaths->paths, deaths->snapshots, short_one, finding);
    else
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

/* It never heard the call of the first rank that the launcher went on to end with a signal. That is
 * how srun ends a job, and its status is then that of the kill. */
static bool died_before_the_call(const hd_process_snapshot *killed, const GPtrArray *principals)
{
    for (guint i = 0; !killed->exit_record.answered && i < principals->len; i++) {
        const hd_process_snapshot *other = g_ptr_array_index(principals, i);
        if (other != killed && (other->ending != HD_ENDING_SIGNAL || !other->exit_record.answered))
            return false;
    }
    return !killed->exit_record.answered;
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
    return first && first->was_killed &&
                   (others_ns - first->end_epoch_ns > CLEAR_LEAD_NS ||
                    (deaths->exit_status == 128 + SIGKILL &&
                     died_before_the_call(first, principals)))
               ? first
               : NULL;
}

static uint64_t last_end_ns(const GPtrArray *snapshots)
{
    uint64_t end_ns = 0;
    for (guint i = 0; i < snapshots->len; i++)
        end_ns = MAX(end_ns, ((const hd_process_snapshot *)snapshots->pdata[i])->end_epoch_ns);
    return end_ns;
}

/* A helper's death counts if the job failed soon after, or never moved again. */
static const hd_process_snapshot *first_fatal_kill(const hd_deaths *deaths, GPtrArray *principals)
{
    const hd_process_snapshot *outlived = hd_first_outlived(deaths->snapshots);
    if (outlived && (g_ptr_array_find(principals, outlived, NULL) ||
                     last_end_ns(principals) < outlived->end_epoch_ns + HD_RECOVERY_NS ||
                     hd_last_motion(deaths->snapshots).cause == HD_CAUSE_STUCK))
        return outlived;
    return first_killed(deaths, principals);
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
    g_autofree char *name = hd_snapshot_words(deaths->snapshots, victim), *place = NULL;
    if (grower) {
        g_autofree char *culprit = hd_snapshot_words(deaths->snapshots, grower);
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

static bool has_signalled_process(const hd_deaths *deaths)
{
    for (guint i = 0; i < deaths->snapshots->len; i++) {
        if (SNAPSHOT(deaths, i)->ending == HD_ENDING_SIGNAL)
            return true;
    }
    return false;
}

static hd_finding *explain_kill(const hd_deaths *deaths, const hd_process_snapshot *snapshot)
{
    /* Hydra exits with the bare number. */
    int status = deaths->exit_status,
        signal = hd_signal_recorded(status > 128 ? status - 128 : status);
    const hd_process_snapshot *killer = hd_killer_of(deaths->snapshots, snapshot);
    /* The status of a job that went on may be that of its later end. */
    bool is_known = killer || status == SIGKILL ||
                    (status > 128 && status <= 128 + HD_SIGSYS &&
                     (signal == HD_SIGKILL || !has_signalled_process(deaths)));
    signal = killer ? HD_SIGKILL : signal;
    g_autofree char *sender = killer ? hd_snapshot_words(deaths->snapshots, killer) : NULL;
    g_autofree char *by_whom = killer == snapshot ? g_strdup("It sent that signal itself. ")
                               : killer ? g_strdup_printf("That signal came from %s. ", sender)
                                        : g_strdup("It is not known who killed it. ");
    g_autofree char *name = hd_snapshot_words(deaths->snapshots, snapshot),
                    *cause = hd_signal_name(signal);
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
        finding->cause == HD_CAUSE_KILLED ? by_whom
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
    hd_motion motion = hd_last_motion(deaths->snapshots);
    g_autofree char *state = hd_motion_words(motion);
    finding->cause = motion.cause;
    hd_finding_say(finding, "The job was ended by %s.%s%sThis is where %s.",
                   signal ? signal : "its launcher, or by SIGKILL", state, *state ? "\n" : " ",
                   has_ranks(deaths) ? "its ranks were" : "it was");
    hd_whereabouts_finish(places, finding);
    return finding;
}

static hd_finding *explain_killed(const hd_deaths *deaths, const hd_process_snapshot *killed)
{
    return killed->memory.has_new_kills ? explain_lack_of_memory(deaths, killed)
                                        : explain_kill(deaths, killed);
}

hd_finding *hd_explain_death_before_stall(const hd_deaths *deaths, const hd_finding *verdict)
{
    const hd_process_snapshot *crashed = first_crash(deaths),
                              *killed = hd_first_outlived(deaths->snapshots);
    return killed && verdict->cause == HD_CAUSE_DEAD_PROCESS &&
                   (!crashed || killed->end_epoch_ns < crashed->exit_record.crash.epoch_ns)
               ? explain_killed(deaths, killed)
               : hd_explain_crash(deaths);
}

/* A program that is refused something mostly says so, and exits. */
static hd_finding *explain_failed_exit(const hd_deaths *deaths, const GPtrArray *principals)
{
    const hd_process_snapshot *snapshot =
        deaths->exit_status > 0
            ? hd_short_of_something(deaths->snapshots, NULL, last_end_ns(principals))
            : NULL;
    if (!snapshot || snapshot->ending != HD_ENDING_EXIT)
        return NULL;
    hd_finding *finding =
        hd_finding_of_rank(HD_FINDING_CRASH, snapshot->rank, NULL,
                           hd_snapshot_stack(deaths->paths, snapshot->shortage.refused_at));
    hd_blame_shortage(deaths->paths, deaths->snapshots, snapshot, finding);
    return finding;
}

hd_finding *hd_explain_death(const hd_deaths *deaths)
{
    g_autoptr(GPtrArray) principals = hd_principals_of(deaths);
    const hd_process_snapshot *crashed = first_crash(deaths),
                              *killed = first_fatal_kill(deaths, principals);
    /* Hydra exits with 0 after passing on some signals. */
    bool has_failed = deaths->exit_status != 0;
    const hd_process_snapshot *victim = hd_victim_of_memory(deaths->snapshots, killed);
    killed = victim ? victim : killed;
    if (killed && has_failed &&
        (!crashed || killed->end_epoch_ns < crashed->exit_record.crash.epoch_ns) &&
        !killed->exit_record.crash.kind)
        return explain_killed(deaths, killed);
    hd_finding *finding =
        crashed ? hd_explain_crash(deaths) : explain_failed_exit(deaths, principals);
    if (finding)
        return finding;
    for (guint i = 0; i < principals->len; i++) {
        const hd_process_snapshot *snapshot = g_ptr_array_index(principals, i);
        if (ended_early(snapshot) && !snapshot->exit_record.crash.kind &&
            (has_failed || snapshot->exit_record.mpi_phase))
            return explain_interruption(deaths, principals);
    }
    return NULL;
}
