#include "host/loops/merge/source_place.h"

#include "core/base/classifier.h"

#define MOST_EXAMINED 128
#define DEEPEST_INLINING 32
/* Of a loop's instructions, for it to belong to an inlined function and not to its caller. */
#define LEAST_SHARE 0.7

typedef struct {
    hd_id sites[DEEPEST_INLINING]; /* outermost first */
    guint depth;
} chain;

static chain chain_at(hd_symboliser *symboliser, hd_frame_key key, uint64_t address)
{
    key.offset = address;
    chain found = {0};
    for (const hd_id *site = hd_symboliser_sites(symboliser, &key);
         *site && found.depth < DEEPEST_INLINING; site++)
        found.sites[found.depth++] = *site;
    return found;
}

hd_site_pair hd_sites_at(hd_symboliser *symboliser, hd_frame_key module, uint64_t address)
{
    module.offset = address;
    const hd_id *site = hd_symboliser_sites(symboliser, &module);
    hd_site_pair pair = {*site, *site};
    for (; *site; site++)
        pair.innermost = *site;
    return pair;
}

/* The jump back, or the test that decides on it, has the line of the loop's statement. */
static guint latch_of(const hd_flow_graph *graph, guint number)
{
    guint header = hd_flow_loop(graph, number)->header, latch = header;
    for (guint block = 0; block < graph->blocks->len; block++) {
        if (hd_flow_is_within(graph, hd_flow_block(graph, block)->loop, number) &&
            hd_flow_has_edge(graph, block, header))
            latch = block;
    }
    guint last = hd_flow_block(graph, latch)->end - 1;
    bool falls_into_test = hd_flow_instruction(graph, last)->flow <= HD_FLOW_CALL;
    return falls_into_test ? hd_flow_block(graph, header)->end - 1 : last;
}

/* Is `other` in the same inlined copy of the function that `latch` has at `level`? */
static bool shares_level(const hd_paths *paths, const chain *latch, const chain *other, guint level)
{
    for (guint i = 0; i < level && i < other->depth; i++) {
        if (other->sites[i] != latch->sites[i])
            return false;
    }
    return level < other->depth && hd_paths_site(paths, other->sites[level])->function ==
                                       hd_paths_site(paths, latch->sites[level])->function;
}

static GArray *chains_of(hd_symboliser *symboliser, const hd_hot_code *code, guint number)
{
    const hd_flow_graph *graph = code->graph;
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (guint i = 0; i < graph->instructions->len; i++) {
        const hd_instruction *at = hd_flow_instruction(graph, i);
        if (at->work != HD_WORK_PADDING &&
            hd_flow_is_within(graph, hd_flow_loop_of(graph, i), number))
            g_array_append_val(members, at->address);
    }
    GArray *chains = g_array_new(FALSE, FALSE, sizeof(chain));
    for (guint i = 0; i < members->len; i += members->len / MOST_EXAMINED + 1) {
        chain found = chain_at(symboliser, code->key, g_array_index(members, uint64_t, i));
        g_array_append_val(chains, found);
    }
    return chains;
}

/* A loop in a header of the system's, such as that of std::transform, goes to the user's line. */
static guint level_of(const hd_paths *paths, const chain *latch, const GArray *chains)
{
    guint level = 0;
    for (guint deeper = 1; deeper < latch->depth; deeper++) {
        guint inside = 0;
        for (guint i = 0; i < chains->len; i++)
            inside += shares_level(paths, latch, &g_array_index(chains, chain, i), deeper);
        if (inside < LEAST_SHARE * chains->len)
            break;
        if (hd_is_users_file(
                hd_paths_file(paths, hd_paths_site(paths, latch->sites[deeper])->file)) ||
            !hd_is_users_file(
                hd_paths_file(paths, hd_paths_site(paths, latch->sites[level])->file)))
            level = deeper;
    }
    return level;
}

void hd_place_loop(hd_symboliser *symboliser, const hd_paths *paths, const hd_hot_code *code,
                   guint number, hd_loop *loop)
{
    chain latch =
        chain_at(symboliser, code->key,
                 hd_flow_instruction(code->graph, latch_of(code->graph, number))->address);
    g_autoptr(GArray) chains = chains_of(symboliser, code, number);
    guint level = level_of(paths, &latch, chains);
    loop->site = latch.sites[level];
    loop->first_line = loop->last_line = hd_paths_site(paths, loop->site)->line;
    for (guint i = 0; i < chains->len; i++) {
        const chain *other = &g_array_index(chains, chain, i);
        const hd_site *site = hd_paths_site(paths, other->sites[level]);
        if (!shares_level(paths, &latch, other, level) || !site->line)
            continue;
        /* Code that an optimiser has made up or merged has no line. */
        if (!loop->first_line) {
            loop->site = other->sites[level];
            loop->first_line = site->line;
        }
        if (site->file == hd_paths_site(paths, loop->site)->file) {
            loop->first_line = MIN(loop->first_line, site->line);
            loop->last_line = MAX(loop->last_line, site->line);
        }
    }
}
