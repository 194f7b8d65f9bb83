/* A loop is a strongly connected set of blocks, and those nested in it are what stays connected
 * once the edges to its entries are cut. That needs no dominators, and allows a loop several
 * entries. */
#include "host/loops/decode/flow.h"

#define DEEPEST_NEST 32

/* Tarjan's search, without recursion. */
typedef struct {
    hd_flow_graph *graph;
    guint depth; /* of the loops that are sought */
    guint visits;
    struct visit {
        guint number, lowest, next_edge;
        bool is_open;
    } * of;
    GArray *trail, *open; /* blocks */
} search;

static guint top_of(const GArray *stack)
{
    return g_array_index(stack, guint, stack->len - 1);
}

static bool may_follow(const search *self, guint from, guint to)
{
    const hd_block *target = hd_flow_block(self->graph, to);
    return target->loop == hd_flow_block(self->graph, from)->loop && !target->is_header;
}

static void enter(search *self, guint block)
{
    self->visits++;
    self->of[block] = (struct visit){self->visits, self->visits,
                                     hd_flow_block(self->graph, block)->first_edge, true};
    g_array_append_val(self->trail, block);
    g_array_append_val(self->open, block);
}

static void close_component(search *self, guint root)
{
    hd_flow_graph *graph = self->graph;
    guint parent = hd_flow_block(graph, root)->loop;
    bool is_loop = top_of(self->open) != root ||
                   (hd_flow_has_edge(graph, root, root) && may_follow(self, root, root));
    if (is_loop) {
        hd_flow_loop(graph, parent)->has_children = true;
        g_array_append_vals(graph->loops, &(hd_natural_loop){parent, self->depth, root, false}, 1);
    }
    for (guint block = G_MAXUINT; block != root;
         g_array_set_size(self->open, self->open->len - 1)) {
        block = top_of(self->open);
        self->of[block].is_open = false;
        hd_flow_block(graph, block)->loop = is_loop ? graph->loops->len - 1 : parent;
    }
}

static void search_from(search *self, guint start)
{
    for (enter(self, start); self->trail->len;) {
        guint block = top_of(self->trail);
        struct visit *visit = &self->of[block];
        if (visit->next_edge < hd_flow_block(self->graph, block)->end_edge) {
            guint to = hd_flow_edge(self->graph, visit->next_edge++);
            if (!may_follow(self, block, to))
                continue;
            if (!self->of[to].number)
                enter(self, to);
            else if (self->of[to].is_open)
                visit->lowest = MIN(visit->lowest, self->of[to].number);
            continue;
        }
        g_array_set_size(self->trail, self->trail->len - 1);
        if (visit->lowest == visit->number)
            close_component(self, block);
        else
            self->of[top_of(self->trail)].lowest =
                MIN(self->of[top_of(self->trail)].lowest, visit->lowest);
    }
}

/* A block that nothing leads to, such as an exception's landing pad, makes no entry. */
static void mark_headers(hd_flow_graph *graph, guint first_loop)
{
    g_autofree bool *is_entered = g_new0(bool, graph->loops->len);
    for (guint from = 0; from < graph->blocks->len; from++) {
        const hd_block *source = hd_flow_block(graph, from);
        for (guint edge = source->first_edge;
             (source->entries || from == 0) && edge < source->end_edge; edge++) {
            guint to = hd_flow_edge(graph, edge);
            hd_block *target = hd_flow_block(graph, to);
            if (target->loop < first_loop || target->loop == source->loop)
                continue;
            target->is_header = true;
            if (!is_entered[target->loop])
                hd_flow_loop(graph, target->loop)->header = to;
            is_entered[target->loop] = true;
        }
    }
    for (guint loop = first_loop; loop < graph->loops->len; loop++)
        hd_flow_block(graph, hd_flow_loop(graph, loop)->header)->is_header = true;
}

void hd_find_nests(hd_flow_graph *graph)
{
    g_autoptr(GArray) trail = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(guint));
    guint first_loop = 0;
    for (guint depth = 1; depth <= DEEPEST_NEST && first_loop < graph->loops->len; depth++) {
        g_autofree struct visit *visits = g_new0(struct visit, graph->blocks->len);
        search self = {graph, depth, 0, visits, trail, open};
        first_loop = graph->loops->len;
        for (guint block = 0; block < graph->blocks->len; block++) {
            if (!visits[block].number &&
                hd_flow_loop(graph, hd_flow_block(graph, block)->loop)->depth == depth - 1)
                search_from(&self, block);
        }
        mark_headers(graph, first_loop);
    }
}
