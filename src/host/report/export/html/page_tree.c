#include "host/report/export/html/page_tree.h"

#include "host/model/id_map.h"
#include "host/report/text/names.h"
#include "host/report/text/source.h"

#include <string.h>

#define SMALL_CALLS "[small calls]"
#define SHORT_NAME 48
#define LONGEST_TEXT 240
#define MOST_SOURCE_BYTES 1500000

/* The page switches between metrics, so its tree must hold the paths of all. */
static hd_call_tree *tree_of_all_metrics(const hd_report *report)
{
    g_autoptr(hd_costs) costs = hd_costs_copy(report->costs);
    for (guint i = 0; i < costs->len; i++) {
        hd_cost *cost = hd_cost_at(costs, i);
        cost->time_ns = report->filter.metric < HD_EXPORTED_METRICS_MAX
                            ? MAX(cost->time_ns, cost->cpu_ns) + cost->idle_ns
                            : hd_cost_value(cost, &report->filter);
    }
    return hd_call_tree_new(report->job->paths, costs,
                            &(hd_filter){.physical = report->filter.physical},
                            HD_TREE_READABLE | HD_TREE_BY_SITE);
}

static int costliest_first(gconstpointer left, gconstpointer right, gpointer full)
{
    uint64_t a = hd_call_tree_node(full, *(const hd_id *)left)->total;
    uint64_t b = hd_call_tree_node(full, *(const hd_id *)right)->total;
    return (a < b) - (a > b);
}

static hd_id add_node(hd_page_tree *tree, hd_id parent, hd_id site)
{
    g_array_append_val(tree->parents, parent);
    g_array_append_val(tree->sites, site);
    return tree->sites->len - 1;
}

hd_page_tree *hd_page_tree_new(const hd_report *report, guint most)
{
    hd_call_tree *full = tree_of_all_metrics(report);
    hd_page_tree *tree = g_new(hd_page_tree, 1);
    *tree = (hd_page_tree){full, g_array_new(FALSE, FALSE, sizeof(hd_id)),
                           g_array_new(FALSE, FALSE, sizeof(hd_id)),
                           g_new0(hd_id, full->nodes->len), 0};
    add_node(tree, 0, 0);
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(hd_id));
    for (hd_id id = 1; id < full->nodes->len; id++)
        g_array_append_val(order, id);
    /* The sort is stable, so a parent stays before a child of equal cost. */
    g_array_sort_with_data(order, costliest_first, full);

    g_autofree hd_id *small_calls = g_new0(hd_id, most + 1);
    for (guint i = 0; i < order->len; i++) {
        hd_id id = g_array_index(order, hd_id, i);
        hd_id above = tree->node_of[hd_call_tree_node(full, id)->parent];
        if (i < most)
            tree->node_of[id] = tree->kept =
                add_node(tree, above, hd_call_tree_node(full, id)->site);
        else if (above > most)
            tree->node_of[id] = above;
        else
            tree->node_of[id] = small_calls[above] =
                small_calls[above] ? small_calls[above] : add_node(tree, above, 0);
    }
    return tree;
}

void hd_page_tree_free(hd_page_tree *tree)
{
    hd_call_tree_free(tree->full);
    g_array_unref(tree->sites);
    g_array_unref(tree->parents);
    g_free(tree->node_of);
    g_free(tree);
}

static json_t *shortened(const char *text, char *(*shorten)(const char *, int), int columns)
{
    g_autofree char *printable = hd_printable(text);
    g_autofree char *cut = shorten(printable, columns);
    return json_string(cut);
}

typedef struct {
    hd_recording *recording;
    json_t *functions, *files;
    hd_id_map *function_rows, *file_rows; /* counted from 1 */
    size_t source_bytes;
} page_tables;

static int function_row(page_tables *tables, hd_id site, bool small_calls)
{
    const hd_paths *paths = tables->recording->job->paths;
    size_t count = json_array_size(tables->functions);
    uint32_t row = hd_id_map_add(tables->function_rows, hd_paths_site(paths, site)->function,
                                 small_calls, count + 1);
    if (row > count) {
        const char *name = small_calls ? SMALL_CALLS : hd_site_name(paths, site);
        g_autofree char *module = hd_module_label(hd_site_function(paths, site)->module);
        json_array_append_new(tables->functions,
                              json_pack("[ooo]", shortened(name, hd_shorten_name, LONGEST_TEXT),
                                        shortened(name, hd_shorten_name, SHORT_NAME),
                                        shortened(module, hd_shorten_text, SHORT_NAME)));
    }
    return (int)row - 1;
}

static void add_source(page_tables *tables, json_t *lines, const hd_site *site)
{
    for (int64_t line = MAX((int64_t)site->line - HD_SOURCE_CONTEXT, 1);
         line <= (int64_t)site->line + HD_SOURCE_CONTEXT &&
         tables->source_bytes < MOST_SOURCE_BYTES;
         line++) {
        g_autofree char *key = g_strdup_printf("%" G_GINT64_FORMAT, line);
        g_autofree char *text = json_object_get(lines, key)
                                    ? NULL
                                    : hd_source_text(tables->recording, site->file, (uint32_t)line);
        if (text) {
            json_object_set_new(lines, key, shortened(text, hd_shorten_text, LONGEST_TEXT));
            tables->source_bytes += MIN(strlen(text), LONGEST_TEXT) + strlen(key);
        }
    }
}

static int file_row(page_tables *tables, const hd_site *site)
{
    if (!site->file || !site->line)
        return -1;
    size_t count = json_array_size(tables->files);
    uint32_t row = hd_id_map_add(tables->file_rows, site->file, 0, count + 1);
    if (row > count) {
        g_autofree char *path =
            hd_printable(hd_paths_file(tables->recording->job->paths, site->file));
        json_array_append_new(tables->files, json_pack("{ss s{}}", "path", path, "lines"));
    }
    add_source(tables, json_object_get(json_array_get(tables->files, row - 1), "lines"), site);
    return (int)row - 1;
}

void hd_page_tree_add_json(const hd_page_tree *tree, const hd_report *report, json_t *data)
{
    g_autoptr(hd_id_map) function_rows = hd_id_map_new();
    g_autoptr(hd_id_map) file_rows = hd_id_map_new();
    page_tables tables = {report->recording, json_array(), json_array(),
                          function_rows,     file_rows,    0};
    json_t *nodes = json_array();
    for (hd_id id = 1; id < tree->sites->len; id++) {
        hd_id site = g_array_index(tree->sites, hd_id, id);
        const hd_site *place = hd_paths_site(report->job->paths, site);
        json_array_append_new(nodes, json_pack("[iiiI]", g_array_index(tree->parents, hd_id, id),
                                               function_row(&tables, site, id > tree->kept),
                                               file_row(&tables, place), (json_int_t)place->line));
    }
    json_object_update_new(data, json_pack("{so so so}", "nodes", nodes, "functions",
                                           tables.functions, "files", tables.files));
}
