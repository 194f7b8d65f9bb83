#include "host/fault/deaths.h"

#include "core/base/attributes.h"
#include "core/os/signal_facts.h"
#include "host/fault/crash_cause.h"
#include "host/fault/whereabouts.h"
#include "host/model/id_map.h"

#include <signal.h>
#include <string.h>

/* A process is seen alive every few dozen milliseconds, so closer deaths cannot be ordered. */
#define CLEAR_LEAD_NS (200 * HD_MILLISECOND)
#define BRIEF_PLACES 3

#define SCENE(deaths, i) ((const hd_scene *)g_ptr_array_index((deaths)->scenes, i))

static bool has_ranks(const hd_deaths *deaths)
{
    return deaths->scenes->len > 0 && SCENE(deaths, deaths->scenes->len - 1)->ranks > 1;
}

static char *name_of(const hd_deaths *deaths, const hd_scene *scene)
{
    guint sharing = 0;
    bool is_forked = false;
    for (guint i = 0; i < deaths->scenes->len; i++) {
        const hd_scene *other = SCENE(deaths, i);
        sharing += other->rank == scene->rank && other->pid != scene->pid;
        is_forked |= other->pid == scene->parent_pid && strcmp(other->program, scene->program) == 0;
    }
    if (scene->ranks > 1 && !sharing)
        return g_strdup_printf("rank %d", scene->rank);
    if (scene->ranks > 1)
        return g_strdup_printf("rank %d (%s, process %d)", scene->rank, scene->program, scene->pid);
    if (is_forked)
        return g_strdup_printf("a child of %s (process %d)", scene->program, scene->pid);
    return g_strdup(scene->program);
}

static hd_finding *last_calls(const hd_deaths *deaths, const hd_scene *scene, const char *rank)
{
    hd_named_stack *calls = hd_named_stack_new();
    for (guint i = 0; i < scene->calls->len; i++) {
        const hd_scene_call *entry = &g_array_index(scene->calls, hd_scene_call, i);
        const hd_site *site =
            hd_paths_site(deaths->paths, hd_paths_path(deaths->paths, entry->site)->site);
        g_autofree char *words = hd_recent_call_words(&entry->call);
        hd_named_stack_append(calls, words, hd_paths_file(deaths->paths, site->file), site->line);
    }
    return hd_finding_new(NULL, rank, "latest MPI calls", calls);
}

static void add_other(hd_whereabouts *places, const hd_scene *other, uint64_t death_ns)
{
    bool had_ended = other->ending != HD_ENDING_UNSEEN && other->end_epoch_ns < death_ns;
    if (other->fate.crash.kind && !had_ended)
        hd_whereabouts_add(places, other->rank,
                           &(hd_scene_thread){.path = other->crash_path, .fresh = true},
                           "failed later", true);
    else if (!had_ended && other->threads->len)
        hd_whereabouts_add_scene(places, other, NULL);
    else if (other->fate.mpi_phase == HD_MPI_FINALIZING)
        hd_whereabouts_add(places, other->rank, NULL, "finished", false);
}

/* `place` is the thread whose stack the finding has. */
static hd_finding *blame(const hd_deaths *deaths, const hd_scene *scene, const char *message,
                         hd_named_stack *stack, uint32_t place, uint64_t death_ns)
{
    g_autofree char *rank = g_strdup_printf("%d", scene->rank);
    hd_finding *finding = hd_finding_new("crash", rank, message, stack);
    hd_whereabouts *places = hd_whereabouts_new(deaths->paths);
    for (guint i = 0; i < deaths->scenes->len; i++) {
        const hd_scene *other = SCENE(deaths, i);
        if (other != scene && other->world == scene->world && other->start_epoch_ns < death_ns)
            add_other(places, other, death_ns);
    }
    for (guint i = 0; i < scene->threads->len; i++) {
        if (hd_scene_thread_at(scene, i)->number != place)
            hd_whereabouts_add(places, scene->rank, hd_scene_thread_at(scene, i), NULL, false);
    }
    hd_whereabouts_finish(places, finding);
    if (scene->calls->len)
        g_ptr_array_insert(finding->related, (int)MIN(finding->related->len, BRIEF_PLACES),
                           last_calls(deaths, scene, rank));
    return finding;
}

/* An exit is a fault only if it brought the job down. */
static bool has_crashed(const hd_deaths *deaths, const hd_scene *scene)
{
    return scene->fate.crash.kind &&
           (scene->fate.crash.kind != HD_CRASH_EXIT || deaths->exit_status != 0);
}

/* Hosts' clocks may differ, but a rank that answered a call before it failed was not the first. */
static bool failed_before(const hd_scene *scene, const hd_scene *other)
{
    if (scene->fate.crash.follows_call != other->fate.crash.follows_call)
        return other->fate.crash.follows_call;
    return scene->fate.crash.epoch_ns < other->fate.crash.epoch_ns;
}

static const hd_scene *first_crash(const hd_deaths *deaths)
{
    const hd_scene *first = NULL;
    for (guint i = 0; i < deaths->scenes->len; i++) {
        const hd_scene *scene = SCENE(deaths, i);
        if (has_crashed(deaths, scene) && (!first || failed_before(scene, first)))
            first = scene;
    }
    return first;
}

hd_finding *hd_explain_crash(const hd_deaths *deaths)
{
    const hd_scene *scene = first_crash(deaths);
    if (!scene)
        return NULL;
    hd_named_stack *stack = hd_scene_stack(deaths->paths, scene->crash_path);
    g_autofree char *name = name_of(deaths, scene), *cause = hd_crash_cause(scene, stack);
    g_autofree char *message = g_strdup_printf("Crash of %s: %s.", name, cause);
    return blame(deaths, scene, message, stack, scene->fate.crash.thread,
                 scene->fate.crash.epoch_ns);
}

/* A helper that the program starts and then kills is no fault of the job's. */
static GPtrArray *principals_of(const hd_deaths *deaths)
{
    g_autoptr(hd_id_map) pids = hd_id_map_new();
    for (guint i = 0; i < deaths->scenes->len; i++)
        hd_id_map_add(pids, g_str_hash(SCENE(deaths, i)->host), SCENE(deaths, i)->pid, 1);
    GPtrArray *principals = g_ptr_array_new();
    for (guint i = 0; i < deaths->scenes->len; i++) {
        hd_scene *scene = g_ptr_array_index(deaths->scenes, i);
        if (scene->ending != HD_ENDING_EXEC &&
            (scene->fate.mpi_phase ||
             !hd_id_map_find(pids, g_str_hash(scene->host), scene->parent_pid)))
            g_ptr_array_add(principals, scene);
    }
    return principals;
}

static bool ended_early(const hd_scene *scene)
{
    return scene->was_killed || scene->ending == HD_ENDING_SIGNAL || scene->fate.crash.kind;
}

/* The one process that died unasked, clearly before the others did. */
static const hd_scene *first_killed(const hd_deaths *deaths, const GPtrArray *principals)
{
    const hd_scene *first = NULL;
    uint64_t others_ns = UINT64_MAX;
    for (guint i = 0; i < principals->len; i++) {
        const hd_scene *scene = g_ptr_array_index(principals, i);
        if (scene->was_killed && scene->pid == deaths->killed.pid &&
            strncmp(scene->host, deaths->killed.host, sizeof deaths->killed.host) == 0)
            return scene;
        if (!ended_early(scene))
            continue;
        const hd_scene *later = scene;
        if (!first || scene->end_epoch_ns < first->end_epoch_ns)
            later = first, first = scene;
        others_ns = later ? MIN(others_ns, later->end_epoch_ns) : others_ns;
    }
    return first && first->was_killed && others_ns - first->end_epoch_ns > CLEAR_LEAD_NS ? first
                                                                                         : NULL;
}

static hd_finding *explain_kill(const hd_deaths *deaths, const hd_scene *scene)
{
    /* Hydra exits with the bare number. */
    int status = deaths->exit_status,
        signal = hd_signal_recorded(status > 128 ? status - 128 : status);
    bool is_known = status == SIGKILL || (status > 128 && status <= 128 + HD_SIGSYS);
    g_autofree char *name = name_of(deaths, scene), *cause = hd_signal_name(signal);
    g_autofree char *memory = g_format_size(scene->resident_bytes);
    g_autofree char *message = g_strdup_printf(
        "Crash of %s: it was killed by %s on %s, with %s of memory in use.\n%sThe place shown is "
        "where it was last seen.",
        name, is_known ? cause : "a signal that heddle could not catch", scene->host, memory,
        !is_known           ? ""
        : signal == SIGKILL ? "The kernel and schedulers do that when memory runs out. "
                            : "The thread had blocked or ignored that signal. ");
    const hd_scene_thread *thread = hd_scene_leader(scene);
    return blame(deaths, scene, message, hd_scene_stack(deaths->paths, thread ? thread->path : 0),
                 thread ? thread->number : 0, scene->end_epoch_ns);
}

static hd_finding *explain_interruption(const hd_deaths *deaths, const GPtrArray *principals)
{
    const hd_scene *first = NULL;
    hd_whereabouts *places = hd_whereabouts_new(deaths->paths);
    for (guint i = 0; i < principals->len; i++) {
        const hd_scene *scene = g_ptr_array_index(principals, i);
        if (scene->ending == HD_ENDING_SIGNAL &&
            (!first || scene->end_epoch_ns < first->end_epoch_ns))
            first = scene;
        hd_whereabouts_add_scene(places, scene, NULL);
    }
    g_autofree char *signal = first ? hd_signal_name(first->ending_signal) : NULL;
    g_autofree char *message = g_strdup_printf("The job was ended by %s. This is where %s.",
                                               signal ? signal : "its launcher, or by SIGKILL",
                                               has_ranks(deaths) ? "its ranks were" : "it was");
    hd_finding *finding = hd_finding_new("interrupted", "", message, NULL);
    hd_whereabouts_finish(places, finding);
    return finding;
}

hd_finding *hd_explain_death(const hd_deaths *deaths)
{
    g_autoptr(GPtrArray) principals = principals_of(deaths);
    const hd_scene *crashed = first_crash(deaths), *killed = first_killed(deaths, principals);
    /* Hydra exits with 0 after passing on some signals. */
    bool has_failed = deaths->exit_status != 0;
    if (killed && has_failed && (!crashed || killed->end_epoch_ns < crashed->fate.crash.epoch_ns) &&
        !killed->fate.crash.kind)
        return explain_kill(deaths, killed);
    if (crashed)
        return hd_explain_crash(deaths);
    for (guint i = 0; i < principals->len; i++) {
        const hd_scene *scene = g_ptr_array_index(principals, i);
        if (ended_early(scene) && !scene->fate.crash.kind && (has_failed || scene->fate.mpi_phase))
            return explain_interruption(deaths, principals);
    }
    return NULL;
}
