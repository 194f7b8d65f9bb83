#include "host/cli/filter_options.h"

#include "host/run/finish/open_recording.h"
#include "host/store/steps.h"
#include "host/store/sums.h"
#include "host/util/values.h"

#include <string.h>

static const char *value_of(const hd_arguments *arguments, const char *option)
{
    return hd_argument(arguments, option + strlen("--"));
}

static bool parse_window(const hd_arguments *arguments, hd_scope_options scope, hd_filter *filter,
                         GError **error)
{
    const char *from = value_of(arguments, scope.from), *to = value_of(arguments, scope.to);
    if ((from && !hd_parse_duration(scope.from, from, &filter->from_ns, error)) ||
        (to && !hd_parse_duration(scope.to, to, &filter->to_ns, error)))
        return false;
    if (to && filter->to_ns <= filter->from_ns)
        return hd_fail(error,
                       "%s %s leaves no time after %s.\nGive a later time; both count from the "
                       "start of the job.",
                       scope.to, to, hd_nanoseconds(filter->from_ns).text);
    return true;
}

char *hd_metrics_help(void)
{
    GString *help = g_string_new(NULL);
    const char *source = "";
    for (const hd_metric *const *metric = hd_known_metrics; *metric; metric++) {
        if (strcmp(source, (*metric)->source) != 0)
            g_string_append_printf(help, "\nMetrics from %s:\n", source = (*metric)->source);
        g_string_append_printf(help, "  %-16s %s\n", (*metric)->name, (*metric)->words);
    }
    return g_string_free(help, FALSE);
}

/* The choices are the metrics that heddle knows, and any others that the job has. */
static bool parse_metric(const char *text, const hd_job *job, hd_metric *chosen, GError **error)
{
    g_autoptr(GArray) choices = g_array_new(FALSE, FALSE, sizeof(hd_metric));
    for (const hd_metric *const *metric = hd_known_metrics; *metric; metric++)
        hd_metrics_add(choices, *metric);
    for (hd_metric_id id = HD_BASIC_METRICS; id < job->metrics->len; id++)
        hd_metrics_add(choices, hd_metric_at(job->metrics, id));
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < choices->len; i++)
        g_string_append_printf(names, "%s%s", i ? "|" : "", hd_metric_at(choices, i)->name);
    int position;
    if (!hd_parse_choice("--metric", text, names->str, &position, error))
        return false;
    *chosen = *hd_metric_at(choices, position);
    return true;
}

static bool choose_metric(const char *text, hd_recording *recording, const char *name,
                          bool allows_nothing, hd_filter *filter, GError **error)
{
    hd_metric metric;
    if (!parse_metric(text, recording->job, &metric, error))
        return false;
    filter->metric = hd_metrics_find(recording->job->metrics, metric.name);
    if (metric.kind == HD_METRIC_EXACT && (hd_filter_has_window(filter) || filter->physical))
        return hd_fail(error,
                       "--metric %s is kept for the whole run, by logical call path.\n"
                       "Leave out --from, --to and --physical.",
                       metric.name);
    return (allows_nothing && filter->metric != HD_NO_METRIC) ||
           hd_sums_have(recording, filter->metric) ||
           hd_fail(error, "%s has no %s.\nThat metric comes from %s.", name, metric.words,
                   metric.source);
}

static bool parse_filter(const hd_arguments *arguments, hd_scope_options scope, hd_filter *filter,
                         GError **error)
{
    const char *ranks = hd_argument(arguments, "ranks");
    filter->physical = hd_argument(arguments, "physical") != NULL;
    if (!parse_window(arguments, scope, filter, error))
        return false;
    return !ranks || (filter->ranks = hd_rank_set_parse("--ranks", ranks, error));
}

static bool fit_to_job(hd_filter *filter, const char *metric, hd_scope_options scope,
                       hd_recording *recording, GError **error)
{
    const hd_job *job = recording->job;
    g_autofree char *name = recording->step
                                ? g_strdup_printf("step %u of %s", recording->step, recording->path)
                                : g_strdup(recording->path);
    if (metric && !choose_metric(metric, recording, name, scope.allows_nothing, filter, error))
        return false;
    int32_t last = hd_rank_set_last(filter->ranks);
    if (last >= job->ranks)
        return hd_fail(error, "%s has no rank %d: %s had %s.\nChoose ranks from 0 to %d.", name,
                       last,
                       recording->step   ? "the step"
                       : job->steps->len ? "the largest step"
                                         : "the job",
                       hd_count_of((uint64_t)job->ranks, "rank").text, job->ranks - 1);
    if (filter->from_ns && filter->from_ns >= job->wall_ns)
        return hd_fail(error, "%s %s is past the end: %s lasted %s.\nGive an earlier time.",
                       scope.from, hd_nanoseconds(filter->from_ns).text, name,
                       hd_nanoseconds(job->wall_ns).text);
    return true;
}

static bool parse_step(const char *text, guint64 *number, GError **error)
{
    return !text || g_ascii_string_to_unsigned(text, 10, 1, G_MAXUINT32, number, NULL) ||
           hd_fail(error,
                   "--step '%s' is not the number of a step.\nSteps count from 1; `heddle report "
                   "--view steps` lists them.",
                   text);
}

/* A job that made at most one launch is its own step 1. */
static bool choose_step(hd_opened_report *opened, guint64 number, GError **error)
{
    guint steps = opened->recording->job->steps->len;
    if (number > MAX(steps, 1))
        return hd_fail(
            error, "%s has no step %u: the job had %s.\n`heddle report --view steps` lists them.",
            opened->recording->path, (guint)number, hd_count_of(MAX(steps, 1), "step").text);
    if (number && steps)
        opened->step = hd_recording_of_step(opened->recording, (uint32_t)number);
    return true;
}

int hd_open_report(const hd_arguments *arguments, const char *path, hd_scope_options scope,
                   hd_opened_report *opened)
{
    g_autoptr(GError) error = NULL;
    hd_filter filter = {0};
    guint64 number = 0;
    if (!parse_step(value_of(arguments, scope.step), &number, &error) ||
        !parse_filter(arguments, scope, &filter, &error))
        return hd_wrong_call(arguments, "%s", error->message);
    G_GNUC_UNUSED g_autoptr(hd_rank_set) ranks = filter.ranks;
    opened->recording = hd_open_recording(path, &error);
    if (!opened->recording)
        return hd_failed(error);
    if (!choose_step(opened, number, &error))
        return hd_wrong_call(arguments, "%s", error->message);
    hd_recording *shown = opened->step ? opened->step : opened->recording;
    if (!fit_to_job(&filter, hd_argument(arguments, "metric"), scope, shown, &error))
        return hd_wrong_call(arguments, "%s", error->message);
    /* The totals are exact and the timeline is a sample, so the whole run needs no window. */
    if (filter.to_ns >= shown->job->wall_ns)
        filter.to_ns = 0;
    opened->report = hd_report_new(shown, &filter, &error);
    return opened->report ? HD_STATUS_OK : hd_failed(error);
}

void hd_opened_report_clear(hd_opened_report *opened)
{
    g_clear_pointer(&opened->report, hd_report_free);
    g_clear_pointer(&opened->step, hd_recording_close);
    g_clear_pointer(&opened->recording, hd_recording_close);
}
