/* What the check mem counted, over the whole run. */
#include "core/metrics/list.h"
#include "host/report/report.h"

typedef struct {
    uint64_t peak, allocations, allocated, leaked, reachable, runtime_leaked;
} heap_sums;

static uint64_t sum_of(const hd_report *report, const hd_costs *costs, const hd_metric *metric)
{
    return hd_costs_total(costs, hd_metrics_find(report->job->metrics, metric->name));
}

static bool read_sums(const hd_report *report, heap_sums *sums, GError **error)
{
    g_autoptr(hd_costs) costs =
        hd_select_exact_costs(report->recording, report->filter.ranks, error);
    if (costs)
        *sums = (heap_sums){sum_of(report, costs, &hd_metric_heap),
                            sum_of(report, costs, &hd_metric_allocations),
                            sum_of(report, costs, &hd_metric_allocated),
                            sum_of(report, costs, &hd_metric_leaked),
                            sum_of(report, costs, &hd_metric_reachable),
                            sum_of(report, costs, &hd_metric_runtime_leaked)};
    return costs != NULL;
}

/* Every process keeps something, so a job with nothing at exit was never searched. */
static bool was_searched(const heap_sums *sums)
{
    return sums->leaked || sums->reachable || sums->runtime_leaked;
}

static bool print_heap(const hd_report *report, const hd_text *text, GError **error)
{
    heap_sums sums;
    if (!read_sums(report, &sums, error))
        return false;
    if (!sums.allocations)
        return true;
    hd_text_line(text, HD_STYLE_PLAIN, "Heap: peak %s%s; %s of %s. See --metric heap.",
                 hd_bytes(sums.peak).text,
                 report->job->steps->len  ? " summed over steps and ranks"
                 : report->job->ranks > 1 ? " summed over ranks"
                                          : "",
                 hd_count_of(sums.allocations, "allocation").text, hd_bytes(sums.allocated).text);
    if (was_searched(&sums))
        hd_text_line(text, HD_STYLE_PLAIN,
                     "  At exit: %s leaked, %s still reachable, %s leaked by MPI and runtimes.",
                     hd_bytes(sums.leaked).text, hd_bytes(sums.reachable).text,
                     hd_bytes(sums.runtime_leaked).text);
    return true;
}

static json_t *at_exit(const heap_sums *sums, uint64_t bytes)
{
    return was_searched(sums) ? hd_json_amount(HD_UNIT_BYTES, bytes) : json_null();
}

static bool add_heap(const hd_report *report, json_t *root, GError **error)
{
    heap_sums sums;
    if (!read_sums(report, &sums, error))
        return false;
    if (sums.allocations)
        json_object_set_new(root, "heap",
                            json_pack("{sI sI sI so so so}", "peak_bytes", (json_int_t)sums.peak,
                                      "allocations", (json_int_t)sums.allocations,
                                      "allocated_bytes", (json_int_t)sums.allocated, "leaked_bytes",
                                      at_exit(&sums, sums.leaked), "reachable_bytes",
                                      at_exit(&sums, sums.reachable), "runtime_leaked_bytes",
                                      at_exit(&sums, sums.runtime_leaked)));
    return true;
}

const hd_section hd_section_heap = {.text = print_heap, .json = add_heap};
