#include "host/query/alignment.h"

#include "core/base/classifier.h"
#include "core/base/string_builder.h"
#include "host/query/totals.h"

#include <math.h>

/* A small call, or one of a very different cost, may be missing for want of a sample, and its
 * namesake elsewhere be a coincidence. */
#define LEAST_MOVED_SHARE 0.01
#define MOST_MOVED_FACTOR 10
/* These keep the search short in a deep recursion. */
#define DEEPEST_MOVE 128
#define MOST_CHANGED_CALLERS 32

/* One run's costs of a shared path. */
typedef struct {
    uint64_t own, total;
    double variance; /* of `own` */
    uint32_t depth;
} measurement;

#define MEASURED(array, path) (&g_array_index(array, measurement, path))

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

static void note_function(hd_alignment *self, hd_id shared, const hd_paths *own, hd_id site,
                          bool is_new)
{
    g_array_set_size(self->functions, self->paths->sites->len);
    hd_aligned_function *noted = &g_array_index(self->functions, hd_aligned_function, shared);
    if (!noted->in_old && !noted->in_new) {
        const hd_function *function = hd_site_function(own, site);
        const char *file = hd_paths_file(own, hd_paths_site(own, site)->file);
        noted->is_marker = function->kind == HD_FRAME_MARKER;
        noted->is_code = function->kind != HD_FRAME_MPI && !noted->is_marker;
        noted->is_users =
            noted->is_code &&
            (file ? hd_is_users_file(file) : hd_classify_module(function->module) == HD_CLASS_USER);
    }
    *(is_new ? &noted->in_new : &noted->in_old) = true;
}

/* Samples fall on a path like a Poisson count, so n samples of weight w have the variance n w². */
static double variance_of(const hd_call_node *node, const hd_call_node *whole)
{
    const hd_call_node *sampled = node->samples ? node : whole;
    return sampled->samples
               ? (double)node->total * (double)sampled->running / (double)sampled->samples
               : 0;
}

static GArray *measure(hd_alignment *self, const hd_call_tree *tree, const hd_call_tree *other,
                       bool is_new)
{
    hd_paths *shared = self->paths;
    g_autoptr(GHashTable) other_names = names_in(other);
    g_autofree hd_id *path_of = g_new0(hd_id, tree->nodes->len);
    g_autofree bool *in_mpi = g_new0(bool, tree->nodes->len);
    GArray *measured = g_array_new(FALSE, TRUE, sizeof(measurement));
    for (hd_id id = 1; id < tree->nodes->len; id++) {
        hd_call_node node = hd_call_node_alone(tree, id);
        hd_id site = shared_site(shared, tree->paths, node.site, other_names);
        hd_id above = path_of[node.parent];
        in_mpi[id] = in_mpi[node.parent] || hd_is_mpi_call(tree, id);
        if (!in_mpi[node.parent])
            note_function(self, site, tree->paths, node.site, is_new);
        path_of[id] = in_mpi[node.parent] || hd_paths_path(shared, above)->site == site
                          ? above
                          : hd_paths_add_path(shared, above, site);
        g_array_set_size(measured, shared->paths->len);
        MEASURED(measured, path_of[id])->own += node.self;
        MEASURED(measured, path_of[id])->variance += variance_of(&node, hd_call_tree_node(tree, 0));
    }
    return measured;
}

static void sum_up(const hd_paths *paths, GArray *measured)
{
    g_array_set_size(measured, paths->paths->len);
    for (hd_id id = measured->len - 1; id > 0; id--) {
        MEASURED(measured, id)->total += MEASURED(measured, id)->own;
        MEASURED(measured, hd_paths_path(paths, id)->parent)->total +=
            MEASURED(measured, id)->total;
    }
    for (hd_id id = 1; id < measured->len; id++)
        MEASURED(measured, id)->depth =
            MEASURED(measured, hd_paths_path(paths, id)->parent)->depth + 1;
}

static bool may_move(const GArray *measured, hd_id path)
{
    return MEASURED(measured, path)->total && MEASURED(measured, path)->depth <= DEEPEST_MOVE &&
           (double)MEASURED(measured, path)->total >=
               LEAST_MOVED_SHARE * (double)MEASURED(measured, 0)->total;
}

/* Whether `path` is `caller` with more calls. None may be to `site`, or a recursion could match at
 * any depth. */
static bool extends(const hd_paths *paths, hd_id caller, hd_id path, hd_id site)
{
    for (int steps = 0; path > caller && steps < MOST_CHANGED_CALLERS; steps++) {
        if (hd_paths_path(paths, path)->site == site)
            return false;
        path = hd_paths_path(paths, path)->parent;
    }
    return path == caller;
}

typedef struct {
    const GArray *before, *after;
    hd_id *first_arrival; /* for each site: a list of the paths that only the new run has */
    hd_id *next_arrival;
} arrivals;

/* The path of the same function, and of the nearest cost, whose callers are `caller` with some
 * added or left out at the end. 0 if there is none. */
static hd_id find_move(const hd_alignment *self, const arrivals *known, hd_id old, hd_id caller)
{
    double expected = self->growth * (double)MEASURED(known->before, old)->total;
    double least_factor = MOST_MOVED_FACTOR;
    hd_id site = hd_paths_path(self->paths, old)->site, best = 0;
    for (hd_id id = known->first_arrival[site]; id; id = known->next_arrival[id]) {
        double cost = (double)MEASURED(known->after, id)->total;
        double factor = MAX(cost / expected, expected / cost);
        hd_id other = hd_paths_path(self->paths, id)->parent;
        if (factor < least_factor && !hd_aligned_at(self, id)->old_path &&
            (extends(self->paths, caller, other, site) ||
             extends(self->paths, other, caller, site))) {
            least_factor = factor;
            best = id;
        }
    }
    return best;
}

/* Puts each cost of the old run at its counterpart in the new one. */
static void place_old_costs(hd_alignment *self, const GArray *before, const GArray *after)
{
    guint count = before->len;
    g_autofree hd_id *first = g_new0(hd_id, self->paths->sites->len);
    g_autofree hd_id *next = g_new0(hd_id, count);
    for (hd_id id = 1; id < count; id++) {
        if (MEASURED(before, id)->total || !may_move(after, id))
            continue;
        next[id] = first[hd_paths_path(self->paths, id)->site];
        first[hd_paths_path(self->paths, id)->site] = id;
    }
    const arrivals known = {before, after, first, next};
    g_autofree hd_id *place = g_new0(hd_id, count);
    for (hd_id id = 1; id < count; id++) {
        if (!MEASURED(before, id)->total)
            continue;
        hd_path path = *hd_paths_path(self->paths, id);
        place[id] = hd_paths_add_path(self->paths, place[path.parent], path.site);
        g_array_set_size(self->costs, self->paths->paths->len);
        /* A remnant, such as one call to warm up, does not keep the rest from having moved. */
        bool is_matched =
            place[id] < count && MOST_MOVED_FACTOR * (double)MEASURED(after, place[id])->total >
                                     self->growth * (double)MEASURED(before, id)->total;
        hd_id moved = !is_matched && may_move(before, id)
                          ? find_move(self, &known, id, place[path.parent])
                          : 0;
        place[id] = moved ? moved : place[id];
        hd_aligned_path *aligned = hd_aligned_at(self, place[id]);
        aligned->old_path = aligned->old_path ? aligned->old_path : id;
        aligned->own.old += MEASURED(before, id)->own;
        aligned->own.old_variance += MEASURED(before, id)->variance;
    }
}

static void make_tree(hd_alignment *self)
{
    self->tree = g_new(hd_call_tree, 1);
    *self->tree = (hd_call_tree){.paths = self->paths,
                                 .nodes = g_array_new(FALSE, TRUE, sizeof(hd_call_node)),
                                 .key_count = self->paths->sites->len};
    for (hd_id id = 0; id < self->costs->len; id++) {
        const hd_path *path = hd_paths_path(self->paths, id);
        hd_cost_pair total = hd_aligned_at(self, id)->total;
        hd_call_node node = {.parent = path->parent,
                             .key = path->site,
                             .site = path->site,
                             .total = total.old + total.new};
        g_array_append_val(self->tree->nodes, node);
    }
    hd_call_tree_link(self->tree);
}

hd_alignment *hd_align(const hd_call_tree *old, const hd_call_tree *new, double growth)
{
    hd_alignment *self = g_new(hd_alignment, 1);
    *self = (hd_alignment){.paths = hd_paths_new(),
                           .costs = g_array_new(FALSE, TRUE, sizeof(hd_aligned_path)),
                           .functions = g_array_new(FALSE, TRUE, sizeof(hd_aligned_function)),
                           .growth = growth};
    g_autoptr(GArray) before = measure(self, old, new, false);
    g_autoptr(GArray) after = measure(self, new, old, true);
    sum_up(self->paths, before);
    sum_up(self->paths, after);
    g_array_set_size(self->functions, self->paths->sites->len);
    g_array_set_size(self->costs, after->len);
    for (hd_id id = 1; id < after->len; id++)
        hd_aligned_at(self, id)->own = (hd_cost_pair){
            .new = MEASURED(after, id)->own, .new_variance = MEASURED(after, id)->variance};
    place_old_costs(self, before, after);
    for (hd_id id = self->costs->len - 1; id > 0; id--) {
        hd_aligned_path *path = hd_aligned_at(self, id);
        hd_cost_pair_add(&path->total, path->own);
        hd_cost_pair_add(&hd_aligned_at(self, hd_paths_path(self->paths, id)->parent)->total,
                         path->total);
        path->is_intact =
            path->total.old == (path->old_path ? MEASURED(before, path->old_path)->total : 0);
    }
    make_tree(self);
    return self;
}

void hd_alignment_free(hd_alignment *alignment)
{
    hd_call_tree_free(alignment->tree);
    hd_paths_free(alignment->paths);
    g_array_unref(alignment->costs);
    g_array_unref(alignment->functions);
    g_free(alignment);
}

void hd_cost_pair_add(hd_cost_pair *sum, hd_cost_pair part)
{
    sum->old += part.old;
    sum->new += part.new;
    sum->old_variance += part.old_variance;
    sum->new_variance += part.new_variance;
}

double hd_excess(const hd_alignment *alignment, hd_cost_pair costs)
{
    return (double)costs.new - alignment->growth *(double)costs.old;
}

bool hd_is_noise(const hd_alignment *alignment, hd_cost_pair costs)
{
    double growth = alignment->growth;
    return fabs(hd_excess(alignment, costs)) <=
           HD_NOISE_DEVIATIONS * sqrt(growth * growth * costs.old_variance + costs.new_variance);
}
