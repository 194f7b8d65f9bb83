/* The quantities other than time that each process charged to its call paths. */
#include "host/merge/part.h"
#include "host/store/amounts.h"

typedef struct {
    GArray *sums[HD_QUANTITY_COUNT]; /* uint64_t, by path */
} amounts;

static void *begin(G_GNUC_UNUSED hd_merge *merge)
{
    amounts *state = g_new(amounts, 1);
    for (hd_quantity quantity = 0; quantity < HD_QUANTITY_COUNT; quantity++)
        state->sums[quantity] = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    return state;
}

/* Names the paths with an amount, and appends them as hd_cost unless `costs` is NULL. */
static void read_amounts(hd_merge *merge, hd_segment_image *image, hd_quantity quantity,
                         GArray *costs)
{
    hd_records table = hd_segment_image_table(image, HD_KIND_AMOUNT(quantity), HD_OWNER_PROCESS,
                                              sizeof(hd_amount_record));
    const hd_amount_record *records = table.records;
    for (hd_node_id node = 0; node < table.count; node++) {
        const uint64_t amounts_of[] = {records[node].own, records[node].other};
        for (int is_other = 0; is_other < 2; is_other++) {
            if (!amounts_of[is_other])
                continue;
            hd_id path = hd_naming_path(merge->naming, is_other ? node | HD_NODE_OTHER : node);
            hd_cost cost = hd_amount_cost(path, amounts_of[is_other]);
            if (costs)
                g_array_append_val(costs, cost);
        }
    }
}

static void foresee(hd_merge *merge, const hd_merged_process *merged)
{
    for (hd_quantity quantity = 0; quantity < HD_QUANTITY_COUNT; quantity++)
        read_amounts(merge, merged->image, quantity, NULL);
}

static void add(G_GNUC_UNUSED void *own, hd_merge *merge, hd_merged_process *merged)
{
    for (hd_quantity quantity = 0; quantity < HD_QUANTITY_COUNT; quantity++) {
        g_autoptr(GArray) costs = g_array_new(FALSE, FALSE, sizeof(hd_cost));
        read_amounts(merge, merged->image, quantity, costs);
        if (costs->len == 0)
            continue;
        hd_buffer_put_number(merged->note, quantity);
        hd_buffer_put_block(merged->note, costs->data, costs->len * sizeof(hd_cost));
    }
}

static void collect(void *own, hd_merge *merge, const hd_merged_process *merged, hd_buffer *note)
{
    while (hd_buffer_size(note)) {
        hd_quantity quantity = (hd_quantity)hd_buffer_take_number(note);
        GArray *sums = ((amounts *)own)->sums[quantity];
        g_autoptr(GArray) costs = g_array_new(FALSE, FALSE, sizeof(hd_cost));
        for (hd_buffer left = hd_buffer_take_block(note); hd_buffer_size(&left);) {
            const hd_cost *cost = HD_BUFFER_TAKE(&left, hd_cost);
            g_array_append_vals(costs, cost, 1);
            g_array_set_size(sums, MAX(sums->len, cost->path + 1));
            g_array_index(sums, uint64_t, cost->path) += cost->time_ns;
        }
        hd_amounts_write_process(merge->writer, hd_quantity_metric(quantity), merged->index, costs);
    }
}

static void discard(void *own)
{
    amounts *state = own;
    for (hd_quantity quantity = 0; quantity < HD_QUANTITY_COUNT; quantity++)
        g_array_unref(state->sums[quantity]);
    g_free(state);
}

static void end(void *own, hd_merge *merge)
{
    amounts *state = own;
    for (hd_quantity quantity = 0; quantity < HD_QUANTITY_COUNT; quantity++) {
        const GArray *sums = state->sums[quantity];
        for (hd_id path = 0; path < sums->len; path++) {
            if (g_array_index(sums, uint64_t, path))
                hd_amounts_write_sum(merge->writer, hd_quantity_metric(quantity), merge->step, path,
                                     g_array_index(sums, uint64_t, path));
        }
    }
    discard(state);
}

const hd_part hd_part_amounts = {
    .begin = begin,
    .add = add,
    .end = end,
    .sharing = &(const hd_sharing){.foresee = foresee, .collect = collect, .discard = discard}};
