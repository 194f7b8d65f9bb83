#include "host/query/changes.h"

#include "core/base/string_builder.h"
#include "host/query/totals.h"

#include <math.h>
#include <string.h>

/* Many paths are compared at once, so two standard deviations would raise false alarms. */
#define NOISE_DEVIATIONS 3

typedef struct {
    uint64_t cost;
    double variance;
} measurement;

static GHashTable *names_in(const hd_call_tree *tree)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    for (hd_id id = 1; id < tree->nodes->len; id++)
        g_hash_table_add(names,
                         (gpointer)hd_site_name(tree->paths, hd_call_tree_node(tree, id)->site));
    return names;
}

/* A rebuild moves code that has no symbol, so an offset that the other run lacks is dropped. */
static hd_id shared_site(hd_paths *shared, const hd_paths *own, hd_id site, GHashTable *other_names)
{
    const hd_function *known = hd_site_function(own, site);
    g_autofree char *vague = NULL;
    if (known->kind == HD_FRAME_UNNAMED && !g_hash_table_contains(other_names, known->name))
        vague = g_strconcat(hd_file_name(known->module), "+?", NULL);
    hd_id function = hd_paths_add_function(
        shared, (hd_function){.name = vague ? vague : known->name, .module = ""});
    return hd_paths_add_site(shared, (hd_site){.function = function});
}

/* Samples fall on a path like a Poisson count, so n samples of weight w have the variance n w². */
static double variance_of(const hd_call_node *node, const hd_call_node *whole)
{
    const hd_call_node *sampled = node->samples ? node : whole;
    return sampled->samples
               ? (double)node->total * (double)sampled->running / (double)sampled->samples
               : 0;
}

/* A measurement for each shared path. */
static GArray *measure(hd_paths *shared, const hd_call_tree *tree, const hd_call_tree *other)
{
    g_autoptr(GHashTable) other_names = names_in(other);
    g_autofree hd_id *path_of = g_new0(hd_id, tree->nodes->len);
    g_autofree bool *in_mpi = g_new0(bool, tree->nodes->len);
    GArray *measured = g_array_new(FALSE, TRUE, sizeof(measurement));
    for (hd_id id = 1; id < tree->nodes->len; id++) {
        hd_call_node node = hd_call_node_alone(tree, id);
        hd_id site = shared_site(shared, tree->paths, node.site, other_names);
        hd_id above = path_of[node.parent];
        in_mpi[id] = in_mpi[node.parent] || hd_is_mpi_call(tree, id);
        path_of[id] = in_mpi[node.parent] || hd_paths_path(shared, above)->site == site
                          ? above
                          : hd_paths_add_path(shared, above, site);
        g_array_set_size(measured, shared->paths->len);
        measurement *sum = &g_array_index(measured, measurement, path_of[id]);
        sum->cost += node.self;
        sum->variance += variance_of(&node, hd_call_tree_node(tree, 0));
    }
    return measured;
}

static int largest_first(gconstpointer left, gconstpointer right)
{
    double a = fabs(((const hd_change *)left)->excess),
           b = fabs(((const hd_change *)right)->excess);
    return (a < b) - (a > b);
}

hd_comparison *hd_compare(const hd_call_tree *old, const hd_call_tree *new, double growth)
{
    hd_comparison *comparison = g_new(hd_comparison, 1);
    *comparison = (hd_comparison){hd_paths_new(), g_array_new(FALSE, FALSE, sizeof(hd_change))};
    g_autoptr(GArray) before = measure(comparison->paths, old, new);
    g_autoptr(GArray) after = measure(comparison->paths, new, old);
    guint count = comparison->paths->paths->len;
    g_array_set_size(before, count);
    g_array_set_size(after, count);
    for (hd_id path = 1; path < count; path++) {
        measurement a = g_array_index(before, measurement, path),
                    b = g_array_index(after, measurement, path);
        hd_change change = {path, a.cost, b.cost, (double)b.cost - growth * (double)a.cost,
                            NOISE_DEVIATIONS * sqrt(growth * growth * a.variance + b.variance)};
        if (a.cost || b.cost)
            g_array_append_val(comparison->changes, change);
    }
    g_array_sort(comparison->changes, largest_first);
    return comparison;
}

void hd_comparison_free(hd_comparison *comparison)
{
    hd_paths_free(comparison->paths);
    g_array_unref(comparison->changes);
    g_free(comparison);
}

bool hd_change_is_noise(const hd_change *change)
{
    return fabs(change->excess) <= change->noise;
}
