#include "host/blame/excess.h"

#include "host/model/id_map.h"

/* An excess that a shortfall beside it hides still counts if it is this part of the largest. */
#define CLEAR_SHARE 0.15

/* Below a call hang the functions called there. Below a function hang its lines that make calls,
 * and its own time, which is an activity. */
typedef enum {
    NODE_FUNCTION,
    NODE_CALL,
    NODE_ACTIVITY,
} node_kind;

typedef struct {
    hd_id parent; /* less than its own id */
    bool in_use;  /* this and the rest are zero between comparisons */
    double net, clear_below, positive_below, share;
} node;

struct hd_activities {
    const hd_paths *paths;
    hd_id_map *ids;
    GArray *nodes;
    /* hd_id of a node. They are made in the order of the paths, so equal paths give equal ids. */
    GArray *activity_of_path;
};

hd_activities *hd_activities_new(const hd_paths *paths)
{
    hd_activities *activities = g_new(hd_activities, 1);
    *activities = (hd_activities){paths, hd_id_map_new(),
                                  g_array_set_size(g_array_new(FALSE, TRUE, sizeof(node)), 1),
                                  g_array_new(FALSE, FALSE, sizeof(hd_id))};
    return activities;
}

void hd_activities_free(hd_activities *activities)
{
    hd_id_map_free(activities->ids);
    g_array_unref(activities->nodes);
    g_array_unref(activities->activity_of_path);
    g_free(activities);
}

GArray *hd_amounts_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(hd_amount));
}

static hd_id child_of(hd_activities *activities, hd_id parent, node_kind kind, hd_id name)
{
    hd_id id =
        hd_id_map_add(activities->ids, parent, (uint64_t)kind << 32 | name, activities->nodes->len);
    if (id == activities->nodes->len)
        g_array_append_vals(activities->nodes, &(node){.parent = parent}, 1);
    return id;
}

static hd_id function_at(hd_activities *activities, hd_id path)
{
    if (!path)
        return 0;
    const hd_path *step = hd_paths_path(activities->paths, path);
    hd_id activity_above = g_array_index(activities->activity_of_path, hd_id, step->parent);
    hd_id caller = g_array_index(activities->nodes, node, activity_above).parent;
    return child_of(activities, child_of(activities, caller, NODE_CALL, step->parent),
                    NODE_FUNCTION, hd_paths_site(activities->paths, step->site)->function);
}

hd_id hd_activity_of(hd_activities *activities, hd_id path)
{
    GArray *known = activities->activity_of_path;
    while (known->len <= path) {
        hd_id activity =
            child_of(activities, function_at(activities, known->len), NODE_ACTIVITY, 0);
        g_array_append_val(known, activity);
    }
    return g_array_index(known, hd_id, path);
}

/* The ids of the nodes with a difference and of all above them but the root, parents first. */
static GArray *take_in(const hd_activities *activities, const GArray *differences)
{
    node *nodes = (node *)activities->nodes->data;
    GArray *used = g_array_sized_new(FALSE, FALSE, sizeof(hd_id), differences->len);
    for (guint i = 0; i < differences->len; i++) {
        const hd_amount *difference = &g_array_index(differences, hd_amount, i);
        nodes[difference->activity].net += difference->ns;
        guint end = used->len;
        for (hd_id id = difference->activity; id && !nodes[id].in_use; id = nodes[id].parent)
            end++;
        if (end > used->len)
            g_array_set_size(used, end);
        for (hd_id id = difference->activity; id && !nodes[id].in_use; id = nodes[id].parent) {
            nodes[id].in_use = true;
            g_array_index(used, hd_id, --end) = id;
        }
    }
    return used;
}

/* It holds a double for each node: the sum of all below it. */
GArray *hd_baseline_new(const hd_activities *activities, const GArray *amounts)
{
    GArray *baseline =
        g_array_set_size(g_array_new(FALSE, TRUE, sizeof(double)), activities->nodes->len);
    double *sums = (double *)baseline->data;
    for (guint i = 0; i < amounts->len; i++)
        sums[g_array_index(amounts, hd_amount, i).activity] +=
            g_array_index(amounts, hd_amount, i).ns;
    for (hd_id id = baseline->len - 1; id > 0; id--)
        sums[g_array_index(activities->nodes, node, id).parent] += sums[id];
    return baseline;
}

static double baseline_at(const GArray *baseline, hd_id id)
{
    return baseline && id < baseline->len ? g_array_index(baseline, double, id) : 0;
}

static double excess_of(const node *at)
{
    return MAX(at->net, at->clear_below);
}

static void sum_upwards(node *nodes, const hd_id *used, guint count, const GArray *baseline,
                        double weight)
{
    double largest = 0;
    for (guint i = count; i-- > 0;) {
        node *at = &nodes[used[i]];
        nodes[at->parent].net += at->net;
        at->net -= weight * baseline_at(baseline, used[i]);
        largest = MAX(largest, at->net);
    }
    nodes[0].net -= weight * baseline_at(baseline, 0);
    for (guint i = count; i-- > 0;) {
        const node *at = &nodes[used[i]];
        nodes[at->parent].positive_below += excess_of(at);
        if (excess_of(at) >= CLEAR_SHARE * largest)
            nodes[at->parent].clear_below += excess_of(at);
    }
}

double hd_split_excess(hd_activities *activities, const GArray *differences, GArray *shares)
{
    return hd_split_excess_over(activities, differences, NULL, 0, shares);
}

double hd_split_excess_over(hd_activities *activities, const GArray *differences,
                            const GArray *baseline, double weight, GArray *shares)
{
    node *nodes = (node *)activities->nodes->data;
    g_autoptr(GArray) used_ids = take_in(activities, differences);
    const hd_id *used = (const hd_id *)used_ids->data;
    sum_upwards(nodes, used, used_ids->len, baseline, weight);
    double excess = excess_of(&nodes[0]);
    nodes[0].share = 1;
    for (guint i = 0; i < used_ids->len; i++) {
        node *at = &nodes[used[i]];
        const node *parent = &nodes[at->parent];
        if (excess_of(at) > 0)
            at->share = parent->share * excess_of(at) / parent->positive_below;
        if (at->share > 0 && at->positive_below <= 0)
            hd_amounts_add(shares, used[i], at->share);
    }
    for (guint i = 0; i < used_ids->len; i++)
        nodes[used[i]] = (node){.parent = nodes[used[i]].parent};
    nodes[0] = (node){0};
    return excess;
}
