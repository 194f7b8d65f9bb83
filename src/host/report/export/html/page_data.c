#include "host/report/export/html/page_data.h"

#include "host/report/export/html/page_tree.h"
#include "host/report/pictures_json.h"
#include "host/report/text/names.h"

#include <math.h>

#define MOST_BANDS 64
#define MOST_NODES 10000
#define MOST_NODES_OF_ALL_BANDS 160000
#define TIMELINE_COLUMNS 300
#define LONGEST_LIST 100
#define LONGEST_TEXT 1000
/* Costs are whole numbers of a unit that keeps them short. */
#define UNITS_IN_ALL 1e9

typedef struct {
    uint64_t values[HD_STATE_COUNT][HD_EXPORTED_METRICS_MAX];
} node_costs;

typedef struct {
    const hd_report *report;
    hd_page_tree *tree;
    hd_timeline *timeline;
    node_costs *costs; /* by band, then by node */
} page_sums;

static void add_process(const hd_process *process, const GArray *threads, void *context)
{
    const page_sums *sums = context;
    hd_metric_id first;
    guint count = hd_report_exported_metrics(sums->report, &first);
    if (sums->report->metric->kind == HD_METRIC_SAMPLED)
        hd_timeline_add(process, threads, sums->timeline);
    node_costs *band = &sums->costs[(size_t)hd_band_of(sums->timeline->bands, process->rank) *
                                    sums->tree->sites->len];
    for (guint t = 0; t < threads->len; t++) {
        const hd_costs *costs = g_array_index(threads, hd_thread_profile, t).costs;
        for (guint i = 0; i < costs->len; i++) {
            const hd_cost *cost = hd_cost_at(costs, i);
            hd_id path = hd_cost_path(cost, &sums->report->filter);
            hd_id node = sums->tree->node_of[sums->tree->full->node_of_path[path]];
            for (guint column = 0; column < count; column++)
                band[node].values[cost->state][column] += hd_cost_values(cost)[first + column];
        }
    }
}

/* Runs of five numbers: node, state, and then time, cpu and idle, or another metric and zeroes. */
static json_t *band_costs(const node_costs *costs, guint nodes, double unit_size)
{
    json_t *numbers = json_array();
    for (guint node = 1; node < nodes; node++) {
        for (hd_state state = 0; state < HD_STATE_COUNT; state++) {
            const uint64_t *values = costs[node].values[state];
            if (!values[0] && !values[1] && !values[2])
                continue;
            json_array_append_new(numbers, json_integer(node));
            json_array_append_new(numbers, json_integer(state));
            for (int metric = 0; metric < HD_EXPORTED_METRICS_MAX; metric++)
                json_array_append_new(numbers,
                                      json_integer(llround((double)values[metric] / unit_size)));
        }
    }
    return numbers;
}

static void add_bands(const page_sums *sums, json_t *data)
{
    const hd_metric *metric = sums->report->metric;
    bool is_time = metric->unit == HD_UNIT_NANOSECONDS;
    double unit_size = MAX((double)hd_call_tree_node(sums->tree->full, 0)->total / UNITS_IN_ALL,
                           is_time ? 1000 : 1);
    guint nodes = sums->tree->sites->len;
    json_t *bands = json_array();
    for (guint i = 0; i < sums->timeline->bands->len; i++) {
        g_autofree char *name = hd_band_name(&g_array_index(sums->timeline->bands, hd_band, i));
        json_array_append_new(
            bands, json_pack("{ss so}", "ranks", name, "costs",
                             band_costs(&sums->costs[(size_t)i * nodes], nodes, unit_size)));
    }
    json_object_update_new(
        data,
        json_pack("{so sf ss ss?}", "bands", bands, "unit_size",
                  is_time ? unit_size / 1e9 : unit_size, "unit", hd_unit_key(metric->unit),
                  "quantity",
                  sums->report->filter.metric < HD_EXPORTED_METRICS_MAX ? NULL : metric->words));
}

/* Cuts long lists and texts. It recurses, but a report's JSON is only a few levels deep. */
static void trim(json_t *value)
{
    if (json_string_length(value) > LONGEST_TEXT) {
        g_autofree char *cut = hd_shorten_text(json_string_value(value), LONGEST_TEXT);
        json_string_set(value, cut);
    }
    while (json_array_size(value) > LONGEST_LIST)
        json_array_remove(value, json_array_size(value) - 1);
    for (size_t i = 0; i < json_array_size(value); i++)
        trim(json_array_get(value, i));
    for (void *member = json_object_iter(value); member;
         member = json_object_iter_next(value, member))
        trim(json_object_iter_value(member));
}

static json_t *states_json(void)
{
    json_t *states = json_array();
    for (hd_state state = 0; state < HD_STATE_COUNT; state++)
        json_array_append_new(states, json_pack("{ss ss}", "key", hd_state_key(state), "label",
                                                hd_state_label(state)));
    return states;
}

json_t *hd_page_data(const hd_report *report, GError **error)
{
    g_autoptr(json_t) summary = hd_report_json(report, NULL, error);
    g_autoptr(hd_matrix) matrix =
        summary ? hd_matrix_read(report->recording, &report->filter, MOST_BANDS, error) : NULL;
    if (!matrix)
        return NULL;
    g_autoptr(hd_timeline) timeline =
        hd_timeline_new(report->job, &report->filter, MOST_BANDS, TIMELINE_COLUMNS);
    guint bands = timeline->bands->len;
    g_autoptr(hd_page_tree) tree =
        hd_page_tree_new(report, MIN(MOST_NODES_OF_ALL_BANDS / bands, MOST_NODES));
    g_autofree node_costs *costs = g_new0(node_costs, (size_t)bands * tree->sites->len);
    page_sums sums = {report, tree, timeline, costs};
    if (!hd_visit_processes(report->recording, &report->filter, add_process, &sums, error))
        return NULL;

    hd_filter by_time = hd_filter_by_time(&report->filter);
    if (report->metric->kind == HD_METRIC_EXACT &&
        !hd_visit_processes(report->recording, &by_time, hd_timeline_add, timeline, error))
        return NULL;

    trim(summary);
    json_t *data = json_pack("{sO so so so}", "report", summary, "states", states_json(),
                             "timeline", hd_json_timeline(timeline), "matrix",
                             matrix->total.messages ? hd_json_matrix(matrix) : json_null());
    if (report->job->steps->len)
        json_object_set_new(data, "step_count", json_integer(report->job->steps->len));
    hd_page_tree_add_json(tree, report, data);
    add_bands(&sums, data);
    return data;
}
