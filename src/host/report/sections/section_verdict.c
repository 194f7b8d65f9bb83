/* How well the job used its ranks and threads. The advice follows among the findings. */
#include "host/blame/chosen_load.h"
#include "host/report/findings.h"
#include "host/report/report.h"
#include "host/report/steps_table.h"

#define NOTABLY_PREEMPTED 0.1
#define NOTABLE_OVERHEAD 0.2

static uint64_t scheduling_ns(const hd_call_tree *tree)
{
    uint64_t sum_ns = hd_call_tree_node(tree, 0)->by_state[HD_STATE_OVERHEAD];
    for (hd_id id = 1; id < tree->nodes->len; id++) {
        const hd_call_node *node = hd_call_tree_node(tree, id);
        if (hd_site_function(tree->paths, node->site)->marker == HD_MARKER_OWN)
            sum_ns -= MIN(sum_ns, node->by_state[HD_STATE_OVERHEAD]);
    }
    return sum_ns;
}

static bool print_efficiency(const hd_report *report, const hd_text *text, GError **error)
{
    /* For a job that died or stuck, that is the answer to lead with. */
    const GPtrArray *findings = hd_report_findings(report, error);
    if (!findings)
        return false;
    if (findings->len > 0 && !hd_finding_is_advice(g_ptr_array_index(findings, 0)))
        return true;
    hd_load load;
    hd_efficiency efficiency;
    if (!hd_chosen_load(report->recording, &report->filter, &load, error))
        return false;
    if (!hd_efficiency_of(&load, &efficiency))
        return true;
    hd_text_line(text, HD_STYLE_STRONG,
                 "Parallel efficiency %.0f%% = load balance %.0f%% x communication %.0f%%",
                 100 * efficiency.parallel, 100 * efficiency.load_balance,
                 100 * efficiency.communication);
    if (efficiency.preempted >= NOTABLY_PREEMPTED)
        hd_text_line(
            text, HD_STYLE_PLAIN,
            "  Threads had no processor for %.0f%% of their time, which blurs these figures.",
            100 * efficiency.preempted);
    double overhead =
        (double)scheduling_ns(report->tree) / ((double)load.workers * (double)load.runtime_ns);
    if (overhead >= NOTABLE_OVERHEAD && report->filter.metric <= HD_METRIC_CPU)
        hd_text_line(text, HD_STYLE_ADVICE,
                     "  Making and scheduling work took %.0f%% of the time: see --view idle.",
                     100 * MIN(overhead, 1));
    return true;
}

static bool add_efficiency(const hd_report *report, json_t *root, GError **error)
{
    hd_load load;
    if (!hd_chosen_load(report->recording, &report->filter, &load, error))
        return false;
    json_object_set_new(root, "efficiency", hd_json_efficiency(&load));
    return true;
}

const hd_section hd_section_verdict = {.text = print_efficiency, .json = add_efficiency};
