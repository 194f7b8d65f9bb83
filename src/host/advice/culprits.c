#include "host/advice/culprits.h"

#include "core/base/attributes.h"
#include "core/base/classifier.h"
#include "host/blame/stored_losses.h"
#include "host/query/call_tree.h"
#include "host/query/start_up.h"

#include <string.h>

/* A finding names the deepest calls that each hold this part of its kind of loss. */
#define CULPRIT_SHARE 0.3
/* And the ranks that have this part of the worst one's loss there. */
#define RANK_SHARE 0.3
#define MOST_OTHER_PLACES 8

typedef struct {
    const hd_paths *paths;
    const hd_loss *loss;
    hd_call_tree *tree;
    hd_finding_kind kind;
    hd_culprit_describer *describe;
    double runtime_ns;
} diagnosis;

/* How well a node would tell the user where to look. */
static int worth_of(const diagnosis *found, hd_id id)
{
    hd_id site = hd_call_tree_node(found->tree, id)->site;
    if (hd_is_mpi_call(found->tree, id) ||
        hd_is_users_file(hd_paths_file(found->paths, hd_paths_site(found->paths, site)->file)))
        return 3;
    return hd_site_function(found->paths, site)->kind == HD_FRAME_MARKER ? 1 : 2;
}

/* The deepest of the large nodes, short of the library code and markers below the user's own. */
static GArray *find_culprits(const diagnosis *found)
{
    const hd_call_tree *tree = found->tree;
    double large_ns = CULPRIT_SHARE * (double)hd_call_tree_node(tree, 0)->total;
    g_autofree hd_id *best = g_new0(hd_id, tree->nodes->len); /* at or above each large node */
    g_autofree bool *chosen = g_new0(bool, tree->nodes->len);
    for (hd_id id = 1; id < tree->nodes->len; id++) {
        const hd_call_node *node = hd_call_tree_node(tree, id);
        if ((double)node->total < large_ns && id != hd_call_tree_node(tree, 0)->first_child)
            continue;
        hd_id above = best[node->parent];
        best[id] = above && worth_of(found, above) > worth_of(found, id) ? above : id;
        chosen[above] &= best[id] == above;
        chosen[id] = best[id] == id;
    }
    GArray *culprits = g_array_new(FALSE, FALSE, sizeof(hd_id));
    for (hd_id id = 1; id < tree->nodes->len; id++) {
        if (chosen[id])
            g_array_append_val(culprits, id);
    }
    return culprits;
}

static hd_id costliest_path(const diagnosis *found, hd_id node)
{
    guint count = found->paths->paths->len;
    g_autofree uint64_t *total_ns = g_new0(uint64_t, count);
    for (guint i = 0; i < found->loss->costs->len; i++) {
        const hd_cost *cost = hd_cost_at(found->loss->costs, i);
        total_ns[cost->path] += cost->idle_ns;
    }
    hd_id best = 0;
    for (hd_id id = count - 1; id > 0; id--) {
        total_ns[hd_paths_path(found->paths, id)->parent] += total_ns[id];
        if (found->tree->node_of_path[id] == node && (!best || total_ns[id] > total_ns[best]))
            best = id;
    }
    return best;
}

static hd_rank_set *ranks_behind(const diagnosis *found, const hd_id *through)
{
    g_autoptr(GArray) ranks = g_array_new(FALSE, FALSE, sizeof(hd_rank_loss));
    double worst_ns = 0;
    for (guint i = 0; i < found->loss->by_rank->len; i++) {
        const hd_rank_loss *part = &g_array_index(found->loss->by_rank, hd_rank_loss, i);
        if (!ranks->len || g_array_index(ranks, hd_rank_loss, ranks->len - 1).rank != part->rank)
            g_array_append_vals(ranks, &(hd_rank_loss){.rank = part->rank}, 1);
        hd_rank_loss *sum = &g_array_index(ranks, hd_rank_loss, ranks->len - 1);
        /* A rank's few paths may all lie elsewhere; then its whole loss decides. */
        sum->ns += part->ns * (through[part->path] ? 1 : 1e-6);
        worst_ns = MAX(worst_ns, sum->ns);
    }
    hd_rank_set *set = hd_rank_set_new();
    for (guint i = 0; i < ranks->len; i++) {
        if (g_array_index(ranks, hd_rank_loss, i).ns >= RANK_SHARE * worst_ns)
            hd_rank_set_add(set, g_array_index(ranks, hd_rank_loss, i).rank);
    }
    return set;
}

static char *without_parameters(const char *name)
{
    const char *end = g_str_has_suffix(name, ")") ? strrchr(name, '(') : NULL;
    return end && end > name && strchr(end, ')')[1] == '\0' ? g_strndup(name, (gsize)(end - name))
                                                            : g_strdup(name);
}

/* Without the C library's frames above main, whose lines would pass for the culprit's. */
static hd_named_stack *stack_of(const hd_paths *paths, hd_id path)
{
    g_autofree bool *start_up = hd_start_up_paths(paths);
    hd_named_stack *stack = hd_named_stack_new();
    for (; path; path = hd_paths_path(paths, path)->parent) {
        const hd_site *site = hd_paths_site(paths, hd_paths_path(paths, path)->site);
        const hd_function *function = hd_paths_function(paths, site->function);
        if (!start_up[path] || !stack->len)
            hd_named_stack_add(stack, function->kind, function->name,
                               hd_paths_file(paths, site->file), site->line);
    }
    return stack;
}

/* A node stands for a function on all its lines, so it has several paths. This gives for each path
 * the one of those that it runs through, or 0. */
static hd_id *paths_through(const diagnosis *found, hd_id node)
{
    hd_id *through = g_new0(hd_id, found->paths->paths->len);
    for (hd_id path = 1; path < found->paths->paths->len; path++) {
        hd_id above = through[hd_paths_path(found->paths, path)->parent];
        through[path] = above || found->tree->node_of_path[path] != node ? above : path;
    }
    return through;
}

/* Takes out of `ranks` those that are known to have lost time at `*path`. If there are none, it
 * tries the first path of the node at which one did. Returns them. */
static hd_rank_set *take_ranks_at(const diagnosis *found, const hd_id *through, hd_id *path,
                                  hd_rank_set **ranks)
{
    hd_rank_set *there = hd_rank_set_new();
    const GArray *parts = found->loss->by_rank;
    hd_id first = 0;
    for (guint i = 0; i < parts->len; i++) {
        const hd_rank_loss *part = &g_array_index(parts, hd_rank_loss, i);
        hd_id own = hd_rank_set_contains(*ranks, part->rank) ? through[part->path] : 0;
        first = first ? first : own;
        if (own && own == *path)
            hd_rank_set_add(there, part->rank);
    }
    hd_rank_set *rest = hd_rank_set_without(*ranks, there);
    g_array_unref(*ranks);
    *ranks = rest;
    if (there->len || !first)
        return there;
    g_array_unref(there);
    *path = first;
    return take_ranks_at(found, through, path, ranks);
}

static bool is_one_ranks(const hd_loss *loss)
{
    const GArray *parts = loss->by_rank;
    return parts->len && g_array_index(parts, hd_rank_loss, 0).rank ==
                             g_array_index(parts, hd_rank_loss, parts->len - 1).rank;
}

/* Ranks that lose time in the same function by another way become related entries. */
static hd_finding *place_ranks(const diagnosis *found, const hd_id *through, hd_id path,
                               const hd_rank_set *ranks)
{
    g_autoptr(hd_rank_set) rest = hd_rank_set_new();
    hd_rank_set_add_all(rest, ranks);
    g_autoptr(hd_rank_set) there = is_one_ranks(found->loss)
                                       ? g_steal_pointer(&rest)
                                       : take_ranks_at(found, through, &path, &rest);
    hd_finding *finding = hd_finding_new(found->kind, there, NULL, stack_of(found->paths, path));
    while (rest && rest->len && finding->related->len < MOST_OTHER_PLACES) {
        hd_id other = 0;
        g_autoptr(hd_rank_set) others = take_ranks_at(found, through, &other, &rest);
        if (!others->len)
            break;
        g_ptr_array_add(finding->related, hd_finding_new(HD_FINDING_RELATED, others, "also here",
                                                         stack_of(found->paths, other)));
    }
    return finding;
}

static hd_finding *finding_at(const diagnosis *found, hd_id culprit, double saving_ns)
{
    hd_id path = costliest_path(found, culprit);
    g_autofree hd_id *through = paths_through(found, culprit);
    g_autoptr(hd_rank_set) ranks = ranks_behind(found, through);
    g_autofree char *name =
        without_parameters(hd_site_name(found->paths, hd_paths_path(found->paths, path)->site));
    double seconds = saving_ns / HD_SECOND;
    g_autofree char *saving = g_strdup_printf("%.*f s (%.0f%%)", seconds < 10 ? 2 : 0, seconds,
                                              100 * saving_ns / found->runtime_ns);
    hd_finding *finding = place_ranks(found, through, path, ranks);
    found->describe(&(hd_culprit){name, ranks, saving}, finding);
    finding->saving_seconds = seconds;
    return finding;
}

/* The culprits share the whole saving, since the cure for them mostly cures the small rest too. */
static void add_findings(diagnosis *found, double saving_ns, GPtrArray *findings)
{
    g_autoptr(hd_call_tree) tree = hd_call_tree_new(
        found->paths, found->loss->costs, &(hd_filter){.metric = HD_METRIC_IDLE}, HD_TREE_READABLE);
    found->tree = tree;
    g_autoptr(GArray) culprits = find_culprits(found);
    double named_ns = 0;
    for (guint i = 0; i < culprits->len; i++)
        named_ns += (double)hd_call_tree_node(tree, g_array_index(culprits, hd_id, i))->total;
    for (guint i = 0; i < culprits->len; i++) {
        hd_id culprit = g_array_index(culprits, hd_id, i);
        double share = (double)hd_call_tree_node(tree, culprit)->total / named_ns;
        g_ptr_array_add(findings, finding_at(found, culprit, share * saving_ns));
    }
}

bool hd_name_culprits(const hd_facts *facts, hd_advice *advice, const hd_saving *saving,
                      hd_finding_kind kind, hd_culprit_describer *describe, GError **error)
{
    hd_loss *loss = &facts->losses->kinds[saving->kind];
    if (facts->recording && !loss->by_rank->len &&
        !hd_loss_read_places(facts->recording, saving->kind, loss, error))
        return false;
    diagnosis found = {facts->paths, loss, NULL, kind, describe, saving->runtime_ns};
    add_findings(&found, saving->ns, advice->findings);
    advice->claimed_ns[saving->kind] = loss->total_ns;
    return true;
}
