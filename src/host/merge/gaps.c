#include "host/merge/gaps.h"

#include "core/base/attributes.h"
#include "core/job/launcher.h"

#define MOST_NAMED 5
#define OUTSIDER_WORTH_NAMING_NS (HD_SECOND / 2)

hd_gaps hd_gaps_start(const hd_checkpoint_index *checkpoints, uint64_t collapse_epoch_ns,
                      hd_coverage *coverage)
{
    return (hd_gaps){checkpoints,       coverage,
                     collapse_epoch_ns, hd_rank_set_new(),
                     hd_rank_set_new(), hd_rank_set_new(),
                     hd_rank_set_new(), g_ptr_array_new(),
                     g_ptr_array_new(), NULL};
}

/* One more than can be named is kept, to show that there are others. */
static void add_name(GPtrArray *names, const char *name)
{
    if (names->len <= MOST_NAMED &&
        !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, (gpointer)name);
}

static char *join_names(const GPtrArray *names)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < names->len; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "",
                               i < MOST_NAMED ? (const char *)names->pdata[i] : "and others");
    return g_string_free(text, FALSE);
}

static void add_host(hd_gaps *gaps, const char *host)
{
    if (!g_hash_table_contains(gaps->checkpoints->hosts_in_sight, host))
        add_name(gaps->hosts_with_more, host);
}

static void add_loss(hd_gaps *gaps, hd_rank_set *kind, const hd_process *process)
{
    hd_rank_set_add(kind, process->rank);
    add_host(gaps, process->host);
}

void hd_gaps_add(hd_gaps *gaps, const hd_process *process, const hd_index_entry *entry,
                 const hd_index_source *source)
{
    if (process->rank == HD_NO_RANK) {
        if (entry->alive_ns >= OUTSIDER_WORTH_NAMING_NS)
            add_name(gaps->outsiders, process->program);
        return;
    }
    hd_rank_set_add(gaps->present, process->rank);
    gaps->coverage->processes += source != NULL;
    gaps->coverage->alive_ns += source ? source->alive_ns : 0;
    bool lives = entry->is_living && entry->ending == HD_ENDING_UNSEEN;
    if (lives && !gaps->first_living)
        gaps->first_living = entry;
    if (lives)
        hd_rank_set_add(gaps->living, process->rank);
    else if (!source || source->alive_ns < entry->alive_ns)
        add_loss(gaps, gaps->damaged, process);
    else if (source->slot < HD_SLOT_FINAL && entry->ending == HD_ENDING_UNSEEN &&
             entry->start_epoch_ns + entry->alive_ns < gaps->collapse_epoch_ns)
        add_loss(gaps, gaps->stale, process);
}

static hd_rank_set *absent_ranks(const hd_rank_set *present, int32_t ranks)
{
    g_autoptr(hd_rank_set) all = hd_rank_set_new();
    if (present->len)
        hd_rank_set_add_range(all, (hd_rank_range){0, ranks - 1});
    return hd_rank_set_without(all, present);
}

static void notice_ranks(hd_job *job, const hd_rank_set *ranks, const char *text)
{
    g_autofree char *label = hd_rank_set_label(ranks);
    if (ranks->len > 0)
        hd_job_notice(job, "%s: %s", label, text);
}

/* While a job may be running, data that is missing may be yet to come, or half written. */
static void notice_so_far(const hd_gaps *gaps, hd_job *job, hd_rank_set *absent)
{
    hd_rank_set_add_all(absent, gaps->damaged);
    notice_ranks(job, absent, "not all data has been written so far.");
    notice_ranks(job, gaps->stale, "the data is that of the latest checkpoint.");
}

/* MPI has told the one process of its fellows, and no launcher that heddle knows has. */
static bool hints_at_unknown_launcher(const hd_gaps *gaps, const hd_job *job)
{
    const GPtrArray *entries = gaps->checkpoints->entries;
    hd_placement own;
    return job->ranks > 1 && hd_rank_set_size(gaps->present) == 1 &&
           ((const hd_index_entry *)entries->pdata[0])->world == 0 &&
           !hd_placement_find(hd_own_variable, NULL, &own);
}

/* MVAPICH's launcher, for one, may return from a failed job while a rank still spins. */
static void notice_living(const hd_gaps *gaps, hd_job *job)
{
    const hd_index_entry *first = gaps->first_living;
    g_autofree char *text = g_strdup_printf(
        "a process was still running when the command ended, and the rest of its time is missing.\n"
        "If %s (%s, on %s) was left behind, end it with `kill %d`. If it was meant to run on, have "
        "the "
        "command wait for it.",
        hd_rank_set_size(gaps->living) > 1 ? "the first" : "it", first->program, first->host,
        first->pid);
    notice_ranks(job, gaps->living, text);
}

static void notice_losses(const hd_gaps *gaps, hd_job *job, const hd_rank_set *absent)
{
    uint32_t unreadable_files = gaps->checkpoints->unreadable;
    bool is_unknown = hints_at_unknown_launcher(gaps, job);
    gaps->coverage->is_stray = is_unknown && !hd_rank_set_contains(gaps->present, 0);
    notice_ranks(
        job, absent,
        is_unknown
            ? "no data is here, as heddle does not know the launcher, and each rank has made a "
              "recording of its own.\nSet " HD_VARIABLE_RANK_VARIABLE
              " to the name of its variable for the rank, " HD_VARIABLE_RANKS
              " to their number, and " HD_VARIABLE_JOB " to the job's id."
            : "no data was found. heddle did not reach it, or it was killed early on another "
              "host.\nEvery host must see heddle's library and the recording's folder.");
    if (gaps->first_living)
        notice_living(gaps, job);
    notice_ranks(job, gaps->stale,
                 "the time after the last checkpoint is missing, since the process wrote no final "
                 "one and its live data was out of reach.\nA shorter --checkpoint loses less.");
    notice_ranks(job, gaps->damaged,
                 "the newest checkpoint is cut or damaged, so the latest data is missing.\n"
                 "See that the recording's disk has room.");
    if (unreadable_files > 0)
        hd_job_notice(job,
                      "%u checkpoint file%s could not be read at all.\n"
                      "See that the recording's disk has room.",
                      unreadable_files, unreadable_files > 1 ? "s" : "");
    g_autofree char *hosts = join_names(gaps->hosts_with_more);
    if (*hosts)
        hd_job_notice(
            job,
            "the missing data may still be on %s, so the recording's .parts folder is kept.\n"
            "`heddle merge` there adds it. Remove the folder to go without.",
            hosts);
}

void hd_gaps_finish(hd_gaps *gaps, hd_job *job, bool explained)
{
    for (guint i = 0;
         gaps->checkpoints->unreadable && i < gaps->checkpoints->hosts_of_unreadable->len; i++)
        add_host(gaps, g_ptr_array_index(gaps->checkpoints->hosts_of_unreadable, i));
    gaps->coverage->lacks_data |=
        gaps->stale->len || gaps->damaged->len || gaps->checkpoints->unreadable;
    gaps->coverage->awaits_more |= gaps->hosts_with_more->len > 0;
    g_autoptr(hd_rank_set) absent = absent_ranks(gaps->present, job->ranks);
    if (gaps->present->len == 0 && !explained)
        hd_job_notice(
            job, "no process left any data: the job was killed early on other hosts, or its "
                 "checkpoints are gone.\nKeep the .parts folder beside an unfinished recording.");
    if (explained && !job->steps->len)
        g_array_set_size(absent, 0);
    if (gaps->checkpoints->state == HD_JOB_OVER)
        notice_losses(gaps, job, absent);
    else
        notice_so_far(gaps, job, absent);
    if (gaps->outsiders->len > 0) {
        g_autofree char *names = join_names(gaps->outsiders);
        hd_job_notice(job,
                      "only the ranks are counted, and not what ran beside them: %s.\n"
                      "Give such a program a `heddle run` of its own.",
                      names);
    }
    g_array_unref(gaps->present);
    g_array_unref(gaps->stale);
    g_array_unref(gaps->damaged);
    g_array_unref(gaps->living);
    g_ptr_array_unref(gaps->outsiders);
    g_ptr_array_unref(gaps->hosts_with_more);
}
