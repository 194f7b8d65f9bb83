/* POP's figures of a parallel job. */
#include "host/blame/chosen_load.h"
#include "host/report/report.h"
#include "host/report/steps_table.h"

/* Below this part of running time in the useful time, the figures flatter the job. */
#define LEAST_RUNNING_SHARE 0.75

static bool print_efficiency(const hd_report *report, const hd_text *text, GError **error)
{
    const GPtrArray *findings = hd_report_findings(report, error);
    if (!findings)
        return false;
    if (findings->len > 0 && !hd_finding_is_advice(g_ptr_array_index(findings, 0)))
        return true;
    hd_load load;
    hd_efficiency efficiency;
    hd_time_account account;
    if (!hd_chosen_load(report->recording, &report->filter, &load, error) ||
        !hd_report_account(report, &account, error))
        return false;
    if (!hd_efficiency_of(&load, &efficiency))
        return true;
    if (load.unknown_workers) {
        hd_text_line(text, HD_STYLE_PLAIN,
                     "No efficiency or balance is given: heddle cannot tell waiting from work in "
                     "this job's threading runtime or pool.");
        return true;
    }
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "Parallel efficiency %.0f%% = load balance %.0f%%",
                    100 * efficiency.parallel, 100 * efficiency.load_balance);
    if (efficiency.is_split)
        g_string_append_printf(line, " x serialisation %.0f%% x transfer %.0f%%",
                               100 * efficiency.serialisation, 100 * efficiency.transfer);
    else
        g_string_append_printf(line, " x communication %.0f%%", 100 * efficiency.communication);
    double running = (double)(account.ns[HD_TIME_COMPUTING] + account.ns[HD_TIME_KERNEL]) /
                     (double)MAX(load.useful_ns, 1);
    if (running < LEAST_RUNNING_SHARE && load.useful_ns)
        g_string_append_printf(line, ", but only %.0f%% of that is work", 100 * running);
    hd_text_line(text, HD_STYLE_PLAIN, "%s", line->str);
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

const hd_section hd_section_efficiency = {.text = print_efficiency, .json = add_efficiency};
