#include "host/segment/first_frames.h"

#include "host/symbols/prefetch.h"

/* Enough to meet every module that matters. */
#define FRAMES_MAX 4096

typedef struct {
    hd_naming *naming;
    hd_symbol_prefetch *prefetch;
    hd_records nodes;
    bool *seen; /* by node */
    uint32_t frames;
} search;

static void add_path(search *state, hd_node_id node)
{
    const hd_node_record *nodes = state->nodes.records;
    for (node &= ~HD_NODE_OTHER; node != HD_NODE_ROOT && node < state->nodes.count &&
                                 !state->seen[node] && state->frames < FRAMES_MAX;
         node = nodes[node].parent) {
        state->seen[node] = true;
        state->frames++;
        hd_symbol_file *file = hd_naming_file(state->naming, nodes[node].frame);
        if (file)
            hd_symbol_prefetch_add(state->prefetch, file, hd_frame_offset(nodes[node].frame));
    }
}

void hd_prefetch_symbols(hd_naming *naming, hd_segment_image *image)
{
    hd_records nodes =
        hd_segment_image_table(image, HD_KIND_NODE, HD_OWNER_PROCESS, sizeof(hd_node_record));
    g_autofree bool *seen = g_new0(bool, nodes.count);
    search state = {
        .naming = naming, .prefetch = hd_symbol_prefetch_new(), .nodes = nodes, .seen = seen};
    for (uint32_t thread = 0, threads = hd_segment_image_threads(image).count; thread < threads;
         thread++) {
        hd_records totals =
            hd_segment_image_table(image, HD_KIND_TOTAL, thread, sizeof(hd_total_record));
        for (uint32_t i = 0; i < totals.count; i++) {
            const hd_total_record *total = (const hd_total_record *)totals.records + i;
            if (hd_total_is_charged(total)) {
                add_path(&state, total->path);
                add_path(&state, total->physical);
            }
        }
    }
    hd_symbol_prefetch_finish(state.prefetch);
}
