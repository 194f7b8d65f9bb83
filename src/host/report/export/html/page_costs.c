#include "host/report/export/html/page_costs.h"

#include <math.h>

/* Values are whole numbers of a unit that keeps them short. */
#define MOST_UNITS_IN_ALL 1e9

typedef struct {
    hd_id spot;
    hd_state state;
    hd_metric_id metric;
} row_key;

typedef struct {
    hd_id_map *positions; /* from 1 */
    GArray *keys;         /* row_key */
    GArray *values;       /* double, by row and then by slice */
    size_t filled;
} rows;

struct hd_page_costs {
    const hd_report *report;
    const hd_page_tree *tree;
    guint slices;
    size_t budget;
    GArray *order;
    guint kept;         /* the last place in it that is told apart */
    hd_id *spot_within; /* by spot */
    rows sums;
};

static rows rows_new(void)
{
    return (rows){hd_id_map_new(), g_array_new(FALSE, FALSE, sizeof(row_key)),
                  g_array_new(FALSE, TRUE, sizeof(double)), 0};
}

static void clear_rows(rows *sums)
{
    hd_id_map_free(sums->positions);
    g_array_unref(sums->keys);
    g_array_unref(sums->values);
}

static double *values_of(const rows *sums, guint slices, guint row)
{
    return &g_array_index(sums->values, double, (size_t)row *slices);
}

static void keep_nodes(hd_page_costs *table, guint kept)
{
    table->kept = kept;
    for (guint place = 0; place < table->order->len; place++) {
        hd_id node = g_array_index(table->order, hd_id, place);
        hd_id parent = g_array_index(table->tree->nodes, hd_page_node, node).parent;
        for (hd_id spot = HD_SPOT(node, false); spot <= HD_SPOT(node, true); spot++)
            table->spot_within[spot] =
                place <= kept ? spot : table->spot_within[HD_SPOT(parent, true)];
    }
}

hd_page_costs *hd_page_costs_new(const hd_report *report, const hd_page_tree *tree, GArray *order,
                                 guint slices, size_t budget)
{
    hd_page_costs *table = g_new(hd_page_costs, 1);
    *table = (hd_page_costs){.report = report,
                             .tree = tree,
                             .order = g_array_ref(order),
                             .slices = slices,
                             .budget = budget,
                             .spot_within = g_new(hd_id, HD_SPOT((size_t)tree->nodes->len, false)),
                             .sums = rows_new()};
    keep_nodes(table, tree->nodes->len - 1);
    return table;
}

void hd_page_costs_free(hd_page_costs *table)
{
    clear_rows(&table->sums);
    g_array_unref(table->order);
    g_free(table->spot_within);
    g_free(table);
}

static void add_row(hd_page_costs *table, row_key key, const double *parts, double scale)
{
    rows *sums = &table->sums;
    key.spot = table->spot_within[key.spot];
    guint position = hd_id_map_add(sums->positions, key.spot * HD_STATE_COUNT + key.state,
                                   key.metric, sums->keys->len + 1);
    if (position > sums->keys->len) {
        g_array_append_val(sums->keys, key);
        g_array_set_size(sums->values, position * table->slices);
    }
    double *values = values_of(sums, table->slices, position - 1);
    size_t added = 0;
    for (guint i = 0; i < table->slices; i++) {
        added += (values[i] == 0) & (parts[i] != 0);
        values[i] += parts[i] * scale;
    }
    sums->filled += added;
}

static void keep_fewer_nodes(hd_page_costs *table)
{
    rows old = table->sums;
    table->sums = rows_new();
    keep_nodes(table, table->kept * 3 / 4);
    for (guint row = 0; row < old.keys->len; row++)
        add_row(table, g_array_index(old.keys, row_key, row), values_of(&old, table->slices, row),
                1);
    clear_rows(&old);
}

void hd_page_costs_add(const hd_cost *cost, hd_metric_id metric, const double *parts, double scale,
                       void *context)
{
    hd_page_costs *table = context;
    hd_id spot = hd_page_spot_of_path(table->tree, hd_cost_path(cost, &table->report->filter));
    add_row(table, (row_key){spot, cost->state, metric}, parts, scale);
    while (table->sums.filled > table->budget && table->kept)
        keep_fewer_nodes(table);
}

void hd_page_costs_add_all(hd_page_costs *table, const hd_costs *costs)
{
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        for (hd_metric_id metric = 0; metric < costs->width; metric++) {
            double value = (double)hd_cost_values(cost)[metric];
            if (value > 0 && metric != HD_METRIC_SAMPLES)
                hd_page_costs_add(cost, metric, &value, 1, table);
        }
    }
}

/* Counts of a whole run are exact, and stay so. */
static double unit_for(const hd_page_costs *table, hd_unit unit, double total)
{
    if (table->slices == 1 && unit != HD_UNIT_NANOSECONDS && total < 0x1p53)
        return 1;
    return pow(10, ceil(log10(total / MOST_UNITS_IN_ALL)));
}

static void add_metric(const hd_page_costs *table, hd_metric_id id, json_t *metrics)
{
    const rows *sums = &table->sums;
    g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(guint));
    double total = 0;
    for (guint row = 0; row < sums->keys->len; row++) {
        if (g_array_index(sums->keys, row_key, row).metric != id)
            continue;
        g_array_append_val(own, row);
        for (guint i = 0; i < table->slices; i++)
            total += values_of(sums, table->slices, row)[i];
    }
    if (total <= 0)
        return;
    const hd_metric *metric = hd_metric_at(table->report->job->metrics, id);
    double unit = unit_for(table, metric->unit, total);
    json_t *slices = json_array();
    for (guint slice = 0; slice < table->slices; slice++) {
        json_t *pairs = json_array();
        for (guint i = 0; i < own->len; i++) {
            guint row = g_array_index(own, guint, i);
            row_key key = g_array_index(sums->keys, row_key, row);
            json_int_t units = llround(values_of(sums, table->slices, row)[slice] / unit);
            if (!units)
                continue;
            json_array_append_new(pairs, json_integer(key.spot * HD_STATE_COUNT + key.state));
            json_array_append_new(pairs, json_integer(units));
        }
        json_array_append_new(slices, pairs);
    }
    json_object_set_new(metrics, metric->name,
                        json_pack("{sf so}", "unit",
                                  metric->unit == HD_UNIT_NANOSECONDS ? unit / 1e9 : unit, "slices",
                                  slices));
}

json_t *hd_page_costs_json(const hd_page_costs *table)
{
    json_t *metrics = json_object();
    for (hd_metric_id id = 0; id < table->report->job->metrics->len; id++)
        add_metric(table, id, metrics);
    return metrics;
}
