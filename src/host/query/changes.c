/* A call explains a change if all below it changed by one factor, as when it is asked to do more.
 * That is tested with the score of the G-test, which is the same for a whole as for its parts only
 * if they changed alike, and is otherwise higher for the parts. */
#include "host/query/changes.h"

#include "host/query/totals.h"

#include <math.h>

/* Of its parts' scores, which a call must reach to stand for them. */
#define LEAST_FIT 0.98
/* Of a call's change, for one callee to be all there is to it. */
#define NEARLY_ALL 0.9
/* Of its outermost caller in both runs, for a call to be the program rather than a part of it. */
#define TRUNK_SHARE 0.95
#define MOST_OF_IT (2.0 / 3)
/* Of a call's cost, for the other calls to its function to say anything. */
#define LEAST_ELSEWHERE 0.05
/* Of the change that they would have by the same factor. */
#define ALIKE 0.5
#define STEADY 0.2

typedef enum {
    ELSEWHERE_UNKNOWN,
    ELSEWHERE_ALIKE,  /* Then the function itself has changed. */
    ELSEWHERE_STEADY, /* Then its caller has. */
} elsewhere;

typedef struct {
    double score;       /* the best for this path and all below */
    hd_id top;          /* its outermost caller, or itself */
    hd_id main_callee;  /* the one with nearly all of its change, or 0 */
    elsewhere others;   /* how the other calls to its function changed */
    bool blames_callee; /* Its change is in functions that changed under all their callers. */
    bool leads;         /* It stands for all below it. */
} judgement;

typedef struct {
    const hd_alignment *alignment;
    judgement *of;
    double least_score; /* what sampling alone may give */
} judge;

static double deviance(double seen, double expected)
{
    return seen > 0 ? 2 * seen * log(seen / expected) : 0;
}

static double score_of(const judge *self, hd_cost_pair costs)
{
    double old = self->alignment->growth * (double)costs.old, new = (double)costs.new;
    double mean = (old + new) / 2;
    return MAX(deviance(old, mean) + deviance(new, mean) - self->least_score, 0);
}

static elsewhere compare_others(const hd_alignment *alignment, hd_cost_pair here, hd_cost_pair all)
{
    hd_cost_pair rest = {all.old - here.old, all.new - here.new,
                         MAX(all.old_variance - here.old_variance, 0),
                         MAX(all.new_variance - here.new_variance, 0)};
    if (!here.old || !here.new || (double)rest.old < LEAST_ELSEWHERE *(double)here.old)
        return ELSEWHERE_UNKNOWN;
    double alike = hd_excess(alignment, here) * (double)rest.old / (double)here.old;
    double part = alike != 0 ? hd_excess(alignment, rest) / alike : 0;
    if (part >= ALIKE && !hd_is_noise(alignment, rest))
        return ELSEWHERE_ALIKE;
    return fabs(part) <= STEADY ? ELSEWHERE_STEADY : ELSEWHERE_UNKNOWN;
}

static void look_elsewhere(const judge *self, const bool *outermost)
{
    const hd_call_tree *tree = self->alignment->tree;
    g_autofree hd_cost_pair *all = g_new0(hd_cost_pair, tree->key_count);
    for (hd_id id = 1; id < tree->nodes->len; id++) {
        if (outermost[id])
            hd_cost_pair_add(&all[hd_call_tree_node(tree, id)->key],
                             hd_aligned_at(self->alignment, id)->total);
    }
    for (hd_id id = 1; id < tree->nodes->len; id++) {
        if (outermost[id])
            self->of[id].others =
                compare_others(self->alignment, hd_aligned_at(self->alignment, id)->total,
                               all[hd_call_tree_node(tree, id)->key]);
    }
}

static bool is_trunk(const judge *self, hd_id id)
{
    const hd_call_tree *tree = self->alignment->tree;
    return (double)hd_call_tree_node(tree, id)->total >=
           TRUNK_SHARE * (double)hd_call_tree_node(tree, self->of[id].top)->total;
}

/* Small callees that come and go by chance do not make a call's change any less its own. */
static bool holds_its_change(const judge *self, hd_id id)
{
    const hd_aligned_path *path = hd_aligned_at(self->alignment, id);
    double whole = hd_excess(self->alignment, path->total);
    double in_callees = whole - hd_excess(self->alignment, path->own);
    return self->of[id].leads || fabs(in_callees) < (1 - NEARLY_ALL) * fabs(whole);
}

/* `parts` is the sum of the best scores of the path's own cost and of its callees. */
static bool explains(const judge *self, hd_id id, double parts)
{
    const hd_alignment *alignment = self->alignment;
    const hd_aligned_path *path = hd_aligned_at(alignment, id);
    const judgement *own = &self->of[id], *callee = &self->of[own->main_callee];
    /* To name `main` would explain nothing. */
    if (!path->is_intact || hd_is_noise(alignment, path->total) || own->top == id)
        return false;
    if (own->main_callee) {
        const hd_aligned_function *function = hd_aligned_function_of(alignment, own->main_callee);
        if (callee->others == ELSEWHERE_STEADY && holds_its_change(self, own->main_callee) &&
            function->is_code && callee->score >= NEARLY_ALL * parts)
            return true;
        if (is_trunk(self, id) && (function->is_users || !function->is_code))
            return false;
    }
    if (own->blames_callee && own->others != ELSEWHERE_ALIKE)
        return false;
    double whole = score_of(self, path->total);
    return whole > 0 && whole >= LEAST_FIT * parts;
}

/* The path's callees must have been judged. */
static void judge_path(const judge *self, hd_id id)
{
    const hd_alignment *alignment = self->alignment;
    const hd_aligned_path *path = hd_aligned_at(alignment, id);
    judgement *own = &self->of[id];
    double excess = hd_excess(alignment, path->total), parts = score_of(self, path->own);
    double largest_blamed = 0, all_blamed = 0;
    for (hd_id child = hd_call_tree_node(alignment->tree, id)->first_child; child;
         child = hd_call_tree_node(alignment->tree, child)->next_sibling) {
        const judgement *callee = &self->of[child];
        double share =
            excess != 0 ? hd_excess(alignment, hd_aligned_at(alignment, child)->total) / excess : 0;
        parts += callee->score;
        if (!own->main_callee && share >= NEARLY_ALL)
            own->main_callee = child;
        if (callee->others == ELSEWHERE_ALIKE || callee->blames_callee) {
            largest_blamed = MAX(largest_blamed, share);
            all_blamed += share;
        }
    }
    /* A call that runs more often also makes its callees' shared functions change alike. So they
     * count together only where the alternative is to name the whole program. */
    own->blames_callee = (is_trunk(self, id) ? all_blamed : largest_blamed) >= NEARLY_ALL;
    own->leads = explains(self, id, parts);
    own->score = own->leads ? MAX(score_of(self, path->total), parts) : parts;
}

static hd_change change_at(const hd_alignment *alignment, hd_id id, bool has_callees)
{
    const hd_aligned_path *path = hd_aligned_at(alignment, id);
    hd_cost_pair costs = has_callees ? path->total : path->own;
    return (hd_change){id, has_callees, costs, hd_excess(alignment, costs), 0};
}

static int largest_first(gconstpointer left, gconstpointer right)
{
    double a = fabs(((const hd_change *)left)->excess),
           b = fabs(((const hd_change *)right)->excess);
    return (a < b) - (a > b);
}

/* The path of a change, and those below that it sums up, callers first. */
static GArray *paths_of(const hd_alignment *alignment, const hd_change *change)
{
    GArray *paths = g_array_new(FALSE, FALSE, sizeof(hd_id));
    /* The depth starts well above 0, so that the walk can go up without wrapping around. */
    const uint32_t top = alignment->costs->len;
    uint32_t depth = top;
    hd_id id = change->path;
    do
        g_array_append_val(paths, id);
    while (change->has_callees && (id = hd_call_tree_next(alignment->tree, id, &depth)) &&
           depth > top);
    return paths;
}

GArray *hd_change_parts(const hd_alignment *alignment, const hd_change *change)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(hd_change));
    g_autoptr(GArray) paths = paths_of(alignment, change);
    for (guint i = 0; i < paths->len; i++) {
        hd_change part = change_at(alignment, g_array_index(paths, hd_id, i), false);
        if (part.costs.old || part.costs.new)
            g_array_append_val(parts, part);
    }
    g_array_sort(parts, largest_first);
    return parts;
}

/* Of the functions that the user's code calls, the innermost with most of the change. `sums` has a
 * zero for each site, before and after. */
static hd_id most_changed_callee(const hd_alignment *alignment, const hd_change *change,
                                 const bool *outermost, double *sums)
{
    g_autoptr(GArray) paths = paths_of(alignment, change);
    for (guint i = 1; i < paths->len; i++) {
        hd_id id = g_array_index(paths, hd_id, i);
        if (outermost[id])
            sums[hd_paths_path(alignment->paths, id)->site] +=
                hd_excess(alignment, hd_aligned_at(alignment, id)->total);
    }
    hd_id found = 0;
    double least_share = INFINITY;
    for (guint i = 1; i < paths->len; i++) {
        hd_id id = g_array_index(paths, hd_id, i);
        const hd_path *path = hd_paths_path(alignment->paths, id);
        double share = sums[path->site] / change->excess;
        if (share >= MOST_OF_IT && share <= least_share &&
            hd_aligned_function_of(alignment, path->parent)->is_users) {
            found = id;
            least_share = share;
        }
        sums[path->site] = 0;
    }
    return found;
}

static double least_score(const hd_alignment *alignment)
{
    hd_cost_pair all = hd_aligned_at(alignment, 0)->total;
    double growth = alignment->growth, size = growth * (double)all.old + (double)all.new;
    return size > 0 ? HD_NOISE_DEVIATIONS * HD_NOISE_DEVIATIONS *
                          (growth * growth * all.old_variance + all.new_variance) / size
                    : 0;
}

GArray *hd_changes(const hd_alignment *alignment)
{
    guint count = alignment->costs->len;
    g_autofree judgement *judgements = g_new0(judgement, count);
    const judge self = {alignment, judgements, least_score(alignment)};
    g_autofree bool *outermost = hd_outermost_nodes(alignment->tree);
    look_elsewhere(&self, outermost);
    for (hd_id id = 1; id < count; id++) {
        hd_id parent = hd_paths_path(alignment->paths, id)->parent;
        judgements[id].top = parent ? judgements[parent].top : id;
    }
    for (hd_id id = count - 1; id > 0; id--)
        judge_path(&self, id);

    GArray *changes = g_array_new(FALSE, FALSE, sizeof(hd_change));
    g_autofree bool *is_summed = g_new0(bool, count);
    g_autofree double *sums = g_new0(double, alignment->functions->len);
    for (hd_id id = 1; id < count; id++) {
        const hd_aligned_path *path = hd_aligned_at(alignment, id);
        is_summed[id] = is_summed[hd_paths_path(alignment->paths, id)->parent];
        if (is_summed[id])
            continue;
        is_summed[id] = judgements[id].leads &&
                        (path->total.old != path->own.old || path->total.new != path->own.new);
        hd_change change = change_at(alignment, id, is_summed[id]);
        if (change.has_callees)
            change.mostly_in = most_changed_callee(alignment, &change, outermost, sums);
        if (change.costs.old || change.costs.new)
            g_array_append_val(changes, change);
    }
    g_array_sort(changes, largest_first);
    return changes;
}
