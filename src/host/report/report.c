#include "host/report/report.h"

#include "host/account/accounting.h"
#include "host/advice/advice.h"
#include "host/model/job_step.h"
#include "host/query/outline.h"
#include "host/report/text/names.h"

#define JSON_FORMAT 1
#define USUAL_LEAST_SHARE 0.005

static uint64_t rank_time_ns(const hd_filter *filter, uint64_t start_ns, uint64_t end_ns,
                             int32_t ranks)
{
    end_ns = filter->to_ns ? MIN(filter->to_ns, end_ns) : end_ns;
    uint64_t chosen =
        filter->ranks ? MIN(hd_rank_set_size(filter->ranks), (uint64_t)ranks) : (uint64_t)ranks;
    return (end_ns - MIN(MAX(filter->from_ns, start_ns), end_ns)) * chosen;
}

static uint64_t one_thread_each_ns(const hd_job *job, const hd_filter *filter)
{
    if (job->steps->len == 0)
        return rank_time_ns(filter, 0, job->wall_ns, job->ranks);
    uint64_t sum_ns = 0;
    for (uint32_t number = 1; number <= job->steps->len; number++) {
        const hd_job_step *step = hd_job_step_at(job, number);
        sum_ns += rank_time_ns(filter, step->start_ns, step->start_ns + step->wall_ns, step->ranks);
    }
    return sum_ns;
}

hd_report *hd_report_new(hd_recording *recording, const hd_filter *filter, GError **error)
{
    hd_costs *costs = hd_select_costs(recording, filter, error);
    if (!costs)
        return NULL;
    hd_call_tree *tree = hd_call_tree_new(recording->job->paths, costs, filter, HD_TREE_READABLE);
    hd_report *report = g_new(hd_report, 1);
    *report = (hd_report){.recording = recording,
                          .job = recording->job,
                          .filter = *filter,
                          .costs = costs,
                          .tree = tree,
                          .total = hd_call_tree_node(tree, 0)->total,
                          .metric = hd_metric_at(recording->job->metrics, filter->metric),
                          .least_share = USUAL_LEAST_SHARE,
                          .one_thread_each_ns = one_thread_each_ns(recording->job, filter)};
    report->waiting_weight = hd_waiting_weight(tree, report->one_thread_each_ns);
    if (filter->ranks)
        g_array_ref(filter->ranks);
    return report;
}

void hd_report_free(hd_report *report)
{
    if (report->filter.ranks)
        g_array_unref(report->filter.ranks);
    hd_costs_unref(report->costs);
    hd_call_tree_free(report->tree);
    g_free(report);
}

const GPtrArray *hd_report_findings(const hd_report *report, GError **error)
{
    return hd_advise(report->recording, error) ? report->job->findings : NULL;
}

bool hd_report_verdict(const hd_report *report, hd_verdict *verdict, GError **error)
{
    const hd_recording *recording = report->recording;
    if (!hd_report_findings(report, error))
        return false;
    *verdict = recording->step ? hd_job_step_at(recording->whole->job, recording->step)->verdict
                               : report->job->verdict;
    return true;
}

bool hd_report_account(const hd_report *report, hd_time_account *account, GError **error)
{
    if (!hd_filter_has_window(&report->filter))
        return hd_chosen_account(report->recording, &report->filter, account, error);
    /* Only a sampled metric takes a period, so the costs are already cut to it. */
    g_auto(hd_accountant) accountant = hd_accountant_for(report->job);
    *account = hd_account_of_costs(&accountant, report->costs);
    return true;
}

hd_figure hd_report_amount(const hd_report *report, uint64_t amount)
{
    return hd_figure_of(report->metric->unit, amount);
}

const char *hd_report_column(const hd_report *report)
{
    return report->metric->unit == HD_UNIT_NANOSECONDS ? "time" : hd_unit_key(report->metric->unit);
}

guint hd_report_exported_metrics(const hd_report *report, hd_metric_id *first)
{
    *first =
        report->filter.metric < HD_EXPORTED_METRICS_MAX ? HD_METRIC_TIME : report->filter.metric;
    return *first == HD_METRIC_TIME ? HD_EXPORTED_METRICS_MAX : 1;
}

char *hd_report_scope(const hd_report *report)
{
    const hd_filter *filter = &report->filter;
    GString *scope = g_string_new(NULL);
    g_string_printf(scope, "%s %s%s", hd_report_amount(report, report->total).text,
                    report->metric->unit == HD_UNIT_COUNT ? "" : "of ", report->metric->words);
    if (report->recording->step)
        g_string_append_printf(scope, " in step %u", report->recording->step);
    if (filter->ranks) {
        g_autofree char *label = hd_rank_set_label(filter->ranks);
        g_string_append_printf(scope, " on %s", label);
    }
    if (hd_filter_has_window(filter))
        g_string_append_printf(scope, ", from %s to %s", hd_nanoseconds(filter->from_ns).text,
                               filter->to_ns ? hd_nanoseconds(filter->to_ns).text : "the end");
    return g_string_free(scope, FALSE);
}

bool hd_report_heading(const hd_report *report, const hd_text *text, const char *title)
{
    g_autofree char *scope = hd_report_scope(report);
    hd_text_line(text, HD_STYLE_STRONG, "%s: %s", title, scope);
    if (!report->total)
        hd_text_line(text, HD_STYLE_PLAIN, "  %s",
                     report->filter.metric == HD_METRIC_IDLE
                         ? "No thread or rank was seen to keep another waiting."
                         : "Nothing was measured here.");
    return report->total > 0;
}

bool hd_report_shows(const hd_report *report, uint64_t total, uint64_t running)
{
    const hd_call_node *root = hd_call_tree_node(report->tree, 0);
    return (double)total >= report->least_share * (double)root->total ||
           hd_weight(total, running, report->waiting_weight) >=
               report->least_share * hd_weight(root->total, root->running, report->waiting_weight);
}

void hd_report_footing(const hd_report *report, const hd_text *text)
{
    if (report->least_share > 0)
        hd_text_line(text, HD_STYLE_FAINT,
                     "Rows under %g%% are left out; --min-percent 0 shows all.",
                     100 * report->least_share);
}

json_t *hd_report_json(const hd_report *report, const hd_view *view, GError **error)
{
    g_autoptr(json_t) root = json_pack("{si sn sn}", "format", JSON_FORMAT, "mpi", "efficiency");
    for (const hd_section *const *section = hd_sections; *section; section++) {
        if ((*section)->json && !(*section)->json(report, root, error))
            return NULL;
    }
    if (view && view->json && !view->json(report, root, error))
        return NULL;
    return hd_recording_was_intact(report->recording, error) ? g_steal_pointer(&root) : NULL;
}
