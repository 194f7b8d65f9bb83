#include "host/loops/merge/listing.h"

#include "host/loops/merge/source_place.h"

#define LEAST_SHARE 0.01 /* of all work, for a function */
#define MOST_IN_A_FUNCTION 600
#define MOST_IN_ALL 3000

typedef enum {
    WHOLE_LOOPS, /* the innermost ones that have time, and any other block that has */
    WHOLE_BLOCKS,
    SAMPLED_ALONE,
} extent;

static guint choose(const hd_hot_code *code, extent wanted, bool *is_chosen)
{
    const hd_flow_graph *graph = code->graph;
    g_autofree bool *block_has_time = g_new0(bool, graph->blocks->len);
    g_autofree bool *loop_has_time = g_new0(bool, graph->loops->len);
    for (guint i = 0; i < graph->instructions->len; i++) {
        guint loop = hd_flow_loop_of(graph, i);
        is_chosen[i] = code->time_at[i] || code->called_at[i];
        block_has_time[graph->block_of[i]] |= is_chosen[i] && wanted <= WHOLE_BLOCKS;
        loop_has_time[loop] |= is_chosen[i] && wanted == WHOLE_LOOPS && loop &&
                               !hd_flow_loop(graph, loop)->has_children;
    }
    guint count = 0;
    for (guint i = 0; i < graph->instructions->len; i++)
        count += is_chosen[i] |=
            block_has_time[graph->block_of[i]] || loop_has_time[hd_flow_loop_of(graph, i)];
    return count;
}

static void list_function(hd_symboliser *symboliser, const hd_hot_code *code, guint function,
                          hd_loops *loops)
{
    const hd_flow_graph *graph = code->graph;
    g_autofree bool *is_chosen = g_new(bool, graph->instructions->len);
    extent wanted = WHOLE_LOOPS;
    while (choose(code, wanted, is_chosen) > MOST_IN_A_FUNCTION && wanted < SAMPLED_ALONE)
        wanted++;
    for (guint i = 0; i < graph->instructions->len && loops->instructions->len < MOST_IN_ALL; i++) {
        if (!is_chosen[i])
            continue;
        uint64_t address = hd_flow_instruction(graph, i)->address;
        hd_site_pair sites = hd_sites_at(symboliser, code->key, address);
        g_autofree char *text = hd_instruction_text(&code->code, address);
        hd_listed_instruction row = {.function = function,
                                     .address = address,
                                     .site = sites.innermost,
                                     .outer = sites.outermost,
                                     .depth = hd_flow_loop(graph, hd_flow_loop_of(graph, i))->depth,
                                     .follows_gap = i > 0 && !is_chosen[i - 1],
                                     .time_ns = code->time_at[i],
                                     .text = g_string_chunk_insert(loops->texts, text)};
        g_array_append_val(loops->instructions, row);
    }
}

void hd_list_instructions(hd_merge *merge, const GPtrArray *hot, uint64_t work_ns, hd_loops *loops)
{
    hd_symboliser *symboliser = hd_path_table_symboliser(hd_naming_path_table(merge->naming));
    for (guint i = 0; i < hot->len; i++) {
        const hd_hot_code *code = hot->pdata[i];
        if (!code->graph ||
            (double)(code->time_ns + code->called_ns) < LEAST_SHARE * (double)work_ns)
            continue;
        hd_writer_restrict(merge->writer, hd_audience_of_path(code->key.module));
        list_function(symboliser, code, i, loops);
    }
}
