#include "host/report/export/html/page_tree.h"

#include "host/model/id_map.h"
#include "host/report/text/names.h"

#define MOST_NODES 10000
#define SHORT_NAME 64
#define LONGEST_NAME 240
#define WEIGHT_OF_A_METRIC 1e12
#define WEIGHT_OF_THE_CHOSEN (4 * WEIGHT_OF_A_METRIC)

static void add_weights(hd_costs *weights, const hd_costs *costs, hd_metric_id chosen)
{
    for (hd_metric_id metric = 0; metric < costs->width; metric++) {
        double total = metric == HD_METRIC_SAMPLES ? 0 : (double)hd_costs_total(costs, metric);
        double whole = metric == chosen ? WEIGHT_OF_THE_CHOSEN : WEIGHT_OF_A_METRIC;
        for (guint i = 0; total > 0 && i < costs->len; i++) {
            const hd_cost *cost = hd_cost_at(costs, i);
            double share = MIN((double)hd_cost_values(cost)[metric] / total, 1);
            if (share > 0)
                hd_costs_sum_for(weights, cost->path, cost->physical, HD_STATE_WORK)->time_ns +=
                    1 + (uint64_t)(whole * share);
        }
    }
}

static int costliest_first(gconstpointer left, gconstpointer right, gpointer full)
{
    uint64_t a = hd_call_tree_node(full, *(const hd_id *)left)->total;
    uint64_t b = hd_call_tree_node(full, *(const hd_id *)right)->total;
    return (a < b) - (a > b);
}

static hd_costs *weights_of(const hd_report *report, const hd_costs *sampled, const hd_costs *exact)
{
    hd_costs *weights = hd_costs_new(HD_BASIC_METRICS);
    add_weights(weights, sampled, report->filter.metric);
    add_weights(weights, exact, report->filter.metric);
    return weights;
}

hd_page_tree *hd_page_tree_new(const hd_report *report, const hd_costs *sampled,
                               const hd_costs *exact)
{
    g_autoptr(hd_costs) weights = weights_of(report, sampled, exact);
    hd_call_tree *full = hd_call_tree_new(report->job->paths, weights,
                                          &(hd_filter){.physical = report->filter.physical},
                                          HD_TREE_READABLE | HD_TREE_BY_SITE);
    hd_page_tree *tree = g_new(hd_page_tree, 1);
    *tree =
        (hd_page_tree){full, g_array_set_size(g_array_new(FALSE, TRUE, sizeof(hd_page_node)), 1),
                       g_new0(hd_id, full->nodes->len)};
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(hd_id));
    for (hd_id id = 1; id < full->nodes->len; id++)
        g_array_append_val(order, id);
    /* The sort is stable, so a parent stays before a child of equal cost. */
    g_array_sort_with_data(order, costliest_first, full);
    for (guint i = 0; i < order->len; i++) {
        hd_id id = g_array_index(order, hd_id, i);
        const hd_call_node *node = hd_call_tree_node(full, id);
        hd_id above = tree->spot_of[node->parent] / 2;
        tree->spot_of[id] =
            i < MOST_NODES ? HD_SPOT(tree->nodes->len, false) : HD_SPOT(above, true);
        if (i < MOST_NODES)
            g_array_append_vals(tree->nodes, &(hd_page_node){above, node->site}, 1);
    }
    return tree;
}

void hd_page_tree_free(hd_page_tree *tree)
{
    hd_call_tree_free(tree->full);
    g_array_unref(tree->nodes);
    g_free(tree->spot_of);
    g_free(tree);
}

static int heaviest_first(gconstpointer left, gconstpointer right, gpointer totals)
{
    uint64_t a = ((const uint64_t *)totals)[*(const hd_id *)left];
    uint64_t b = ((const uint64_t *)totals)[*(const hd_id *)right];
    return (a < b) - (a > b);
}

GArray *hd_page_tree_order(const hd_page_tree *tree, const hd_report *report,
                           const hd_costs *sampled, const hd_costs *exact)
{
    g_autoptr(hd_costs) weights = weights_of(report, sampled, exact);
    g_autofree uint64_t *totals = g_new0(uint64_t, tree->nodes->len);
    for (guint i = 0; i < weights->len; i++) {
        const hd_cost *weight = hd_cost_at(weights, i);
        totals[hd_page_spot_of_path(tree, hd_cost_path(weight, &report->filter)) / 2] +=
            weight->time_ns;
    }
    for (hd_id node = tree->nodes->len - 1; node > 0; node--)
        totals[g_array_index(tree->nodes, hd_page_node, node).parent] += totals[node];
    GArray *order = g_array_new(FALSE, FALSE, sizeof(hd_id));
    for (hd_id node = 0; node < tree->nodes->len; node++)
        g_array_append_val(order, node);
    g_array_sort_with_data(order, heaviest_first, totals);
    return order;
}

/* The name, its module, and a short name if that differs. */
static json_t *function_json(const hd_paths *paths, hd_id site)
{
    g_autofree char *printable = hd_printable(hd_site_name(paths, site));
    g_autofree char *name = hd_shorten_name(printable, LONGEST_NAME);
    g_autofree char *brief = hd_shorten_name(printable, SHORT_NAME);
    g_autofree char *label = hd_module_label(hd_site_function(paths, site)->module);
    g_autofree char *module = hd_printable(label);
    return json_pack("[sss*]", name, module, g_str_equal(name, brief) ? NULL : brief);
}

void hd_page_tree_add_json(const hd_page_tree *tree, hd_page_source *source, json_t *data)
{
    const hd_paths *paths = tree->full->paths;
    g_autoptr(hd_id_map) rows = hd_id_map_new(); /* from 1 */
    json_t *nodes = json_array(), *functions = json_array();
    for (hd_id id = 1; id < tree->nodes->len; id++) {
        hd_page_node node = g_array_index(tree->nodes, hd_page_node, id);
        const hd_site *site = hd_paths_site(paths, node.site);
        uint32_t row = hd_id_map_add(rows, site->function, 0, json_array_size(functions) + 1);
        if (row > json_array_size(functions))
            json_array_append_new(functions, function_json(paths, node.site));
        json_array_append_new(nodes, json_pack("[iiiI]", node.parent, row - 1,
                                               hd_page_source_add(source, site->file, site->line),
                                               (json_int_t)site->line));
    }
    json_object_update_new(data, json_pack("{so so}", "nodes", nodes, "functions", functions));
}
