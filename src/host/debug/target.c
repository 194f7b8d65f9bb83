#include "host/debug/target.h"

#include "core/base/attributes.h"
#include "host/attach/find/search.h"
#include "host/debug/answers.h"
#include "host/util/exit_status.h"
#include "host/util/installation.h"
#include "host/util/word_lists.h"

#include <glib-unix.h>

#define STRAGGLER_PATIENCE_US (10 * G_TIME_SPAN_SECOND)

static gboolean note_interrupt(void *data)
{
    ((hd_debug_target *)data)->interrupted = true;
    return G_SOURCE_CONTINUE;
}

static gboolean note_termination(void *data)
{
    ((hd_debug_target *)data)->end_status = 128 + SIGTERM;
    return G_SOURCE_CONTINUE;
}

static gboolean note_hangup(void *data)
{
    ((hd_debug_target *)data)->end_status = 128 + SIGHUP;
    return G_SOURCE_CONTINUE;
}

static gboolean note_timeout(void *data)
{
    hd_debug_target *target = data;
    hd_say("the time given by --timeout is over.");
    target->end_status = HD_STATUS_TIMED_OUT;
    target->watches[3] = 0;
    return G_SOURCE_REMOVE;
}

static void free_announcer(void *data)
{
    hd_helper *announcer = data;
    close(announcer->pipes[0]);
    hd_helper_await(announcer, 5 * G_TIME_SPAN_SECOND);
    hd_helper_free(announcer);
}

hd_debug_target *hd_debug_target_new(const hd_debug_options *options)
{
    signal(SIGPIPE, SIG_IGN);
    hd_debug_target *target = g_new(hd_debug_target, 1);
    *target = (hd_debug_target){.options = *options,
                                .found = hd_rank_set_new(),
                                .announcers = g_ptr_array_new_with_free_func(free_announcer),
                                .end_status = -1,
                                .sinks = {STDOUT_FILENO, STDERR_FILENO},
                                .found_at = g_get_monotonic_time(),
                                .watches = {g_unix_signal_add(SIGINT, note_interrupt, target),
                                            g_unix_signal_add(SIGTERM, note_termination, target),
                                            g_unix_signal_add(SIGHUP, note_hangup, target)}};
    if (options->timeout_ns)
        target->watches[3] = g_timeout_add(
            (guint)MIN(options->timeout_ns / HD_MILLISECOND, G_MAXINT), note_timeout, target);
    return target;
}

void hd_debug_target_free(hd_debug_target *target)
{
    g_ptr_array_unref(target->announcers);
    if (!target->job && target->ranks)
        hd_ranks_free(target->ranks);
    hd_held_job_free(target->job);
    for (size_t i = 0; i < G_N_ELEMENTS(target->watches); i++)
        g_clear_handle_id(&target->watches[i], g_source_remove);
    g_array_unref(target->found);
    g_free(target);
}

bool hd_debug_target_start(hd_debug_target *target, const hd_job_plan *plan, GError **error)
{
    target->job = hd_held_job_start(plan, error);
    target->ranks = target->job ? target->job->held : NULL;
    return target->job;
}

static void announce_on(hd_debug_target *target, const hd_host_ranks *host)
{
    g_autofree char *heddle = hd_own_executable();
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    HD_ADD_WORDS(builder, heddle, "remote", "--announce", NULL);
    for (guint i = 0; i < host->processes->len; i++) {
        const hd_rank_process *process = g_ptr_array_index(host->processes, i);
        g_autofree char *pid = g_strdup_printf("%d", process->pid);
        g_strv_builder_add(builder, pid);
    }
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_auto(GStrv) command =
        hd_remote_command(&target->ranks->shell, host->host, (const char *const *)words);
    hd_subprocess_plan plan = {.streams = {HD_STREAM_PIPE, HD_STREAM_OWN, HD_STREAM_OWN},
                               .own_session = true};
    hd_helper *announcer = hd_helper_start(command, &plan, NULL);
    if (announcer)
        g_ptr_array_add(target->announcers, announcer);
}

bool hd_debug_target_join(hd_debug_target *target, pid_t pid, GError **error)
{
    hd_find_options options = {.remote_shell = target->options.remote_shell,
                               .job = target->options.job};
    if (!(target->ranks = hd_ranks_find(pid, &options, error)))
        return false;
    for (guint i = 0; i < target->ranks->problems->len; i++)
        hd_say("%s", (const char *)g_ptr_array_index(target->ranks->problems, i));
    hd_ranks_keep(target->ranks, target->options.chosen);
    const GPtrArray *processes = target->ranks->processes;
    hd_ranks_announce(target->ranks);
    g_autoptr(GArray) hosts = hd_ranks_by_host(target->ranks);
    for (guint i = 0; i < hosts->len && processes->len <= HD_MOST_DEBUGGED_RANKS; i++)
        announce_on(target, &g_array_index(hosts, hd_host_ranks, i));
    return true;
}

static bool check_choice(const hd_debug_target *target, GError **error)
{
    const hd_rank_set *chosen = target->options.chosen;
    int32_t size = target->ranks->size;
    int32_t last = hd_rank_set_last(chosen);
    if (size > 0 && last >= size)
        return hd_fail(error, "the job has no rank %d.\nIts last rank is %d.", last, size - 1);
    uint64_t count = target->job ? (uint64_t)size : target->ranks->processes->len;
    return (chosen ? hd_rank_set_size(chosen) : count) <= HD_MOST_DEBUGGED_RANKS ||
           hd_fail(error,
                   "at most %d ranks can each have a debugger.\nChoose some with --ranks; "
                   "`heddle stacks` shows where all of them are.",
                   HD_MOST_DEBUGGED_RANKS);
}

const hd_rank_process *hd_debug_target_next(hd_debug_target *target)
{
    g_autoptr(GError) error = NULL;
    while (target->end_status < 0 && check_choice(target, &error) &&
           target->handed_out < target->ranks->processes->len) {
        const hd_rank_process *process =
            HD_RANK_PROCESS(target->ranks->processes, target->handed_out++);
        if (process->host && target->job &&
            !hd_held_job_find_remote_shell(target->job, target->options.remote_shell, &error))
            break;
        hd_rank_set_add(target->found, process->rank);
        target->found_at = g_get_monotonic_time();
        if (!process->problem)
            return process;
        hd_say("rank %d: %s", process->rank, process->problem);
    }
    if (error) {
        hd_say("%s", error->message);
        target->end_status = HD_STATUS_WRONG_CALL;
    }
    return NULL;
}

static hd_rank_set *missing_ranks(const hd_debug_target *target)
{
    const hd_rank_set *chosen = target->options.chosen;
    g_autoptr(hd_rank_set) all = hd_rank_set_of(0, MAX(target->ranks->size, 1) - 1);
    return hd_rank_set_without(chosen ? chosen : all, target->found);
}

static void tell_missing(const hd_rank_set *missing, const char *how)
{
    g_autofree char *label = hd_rank_set_label(missing);
    hd_say("%s %s.\nA program must be linked dynamically and keep LD_PRELOAD. If a wrapper hides "
           "it, name it with --program; or start the job yourself and use --attach.",
           label, how);
}

bool hd_debug_target_gather(hd_debug_target *target,
                            void (*take)(const hd_rank_process *process, void *context),
                            void *context)
{
    for (bool told = false;; hd_debug_target_idle(target)) {
        for (const hd_rank_process *process; (process = hd_debug_target_next(target));)
            take(process, context);
        if (target->end_status >= 0)
            return false;
        g_autoptr(hd_rank_set) missing = missing_ranks(target);
        g_autofree char *label = hd_rank_set_label(missing);
        if (!target->job && missing->len > 0 && (target->options.chosen || target->ranks->starter))
            hd_say("found no process of %s.", label);
        if (!target->job || missing->len == 0)
            return target->found->len > 0;
        if (hd_debug_target_is_over(target)) {
            hd_debug_target_make_room(target);
            if (target->job->launcher->status == 0)
                tell_missing(missing, "never stopped before main");
            else
                hd_say("the job failed before %s reached main.\nSee whether it starts without "
                       "heddle.",
                       label);
            return false;
        }
        if (g_get_monotonic_time() - target->found_at < STRAGGLER_PATIENCE_US)
            continue;
        if (!told)
            tell_missing(missing, "did not stop before main yet");
        told = true;
        if (target->found->len > 0)
            return true;
    }
}

bool hd_debug_target_has_output(const hd_debug_target *target)
{
    return target->job && (target->job->output[0]->len > 0 || target->job->output[1]->len > 0);
}

void hd_debug_target_show_output(hd_debug_target *target)
{
    for (int i = 0; target->job && i < 2; i++) {
        GString *output = target->job->output[i];
        if (output->len == 0)
            continue;
        hd_write_all(target->sinks[i], output->str, output->len);
        target->inside_line = output->str[output->len - 1] != '\n';
        g_string_truncate(output, 0);
    }
}

void hd_debug_target_make_room(hd_debug_target *target)
{
    if (target->job)
        hd_held_job_drain(target->job);
    hd_debug_target_show_output(target);
    if (target->inside_line)
        hd_write_all(STDOUT_FILENO, "\n", 1);
    target->inside_line = false;
}

bool hd_debug_target_is_over(const hd_debug_target *target)
{
    return target->end_status >= 0 || (target->job && target->job->launcher->status >= 0);
}

void hd_debug_target_idle(hd_debug_target *target)
{
    hd_handle_events(100);
    hd_debug_target_show_output(target);
    if (target->interrupted)
        target->end_status = 128 + SIGINT;
}

int hd_debug_target_finish(hd_debug_target *target)
{
    if (!target->job)
        return MAX(target->end_status, 0);
    for (; !hd_debug_target_is_over(target); hd_debug_target_idle(target)) {
        for (const hd_rank_process *process; (process = hd_debug_target_next(target));)
            hd_held_job_release(target->job, process);
    }
    hd_held_job_drain(target->job);
    hd_debug_target_show_output(target);
    int status = target->end_status >= 0 ? target->end_status : target->job->launcher->status;
    if (target->end_status < 0 && status != 0)
        hd_say("the job ended with status %d.", status);
    if (target->end_status >= 0 || status != 0)
        hd_held_job_end(target->job);
    return status;
}

void hd_debug_target_give_up(hd_debug_target *target)
{
    if (target->end_status < 0 && !(target->job && target->job->launcher->status > 0))
        target->end_status = 1;
}
