#include "core/tally/values.h"

#include "core/os/memory.h"

#define NO_SLOT (-1)

void hd_values_init(hd_values *values, hd_segment *segment)
{
    hd_table_init(&values->descriptors, segment, HD_KIND_METRIC, HD_OWNER_PROCESS,
                  sizeof(hd_metric_record), HD_METRIC_SLOTS);
    for (int slot = 0; slot < HD_METRIC_SLOTS; slot++) {
        values->metrics[slot] = NULL;
        hd_table_init(&values->exact[slot], segment, HD_KIND_VALUES(slot), HD_OWNER_PROCESS,
                      sizeof(hd_exact_record), HD_TREE_NODES_MAX);
    }
}

static int slot_of(hd_values *values, const hd_metric *metric)
{
    for (int slot = 0; slot < HD_METRIC_SLOTS; slot++) {
        const hd_metric *holder = values->metrics[slot];
        hd_metric_record *record = holder ? NULL : hd_table_reach(&values->descriptors, slot);
        if (record && atomic_compare_exchange_strong(&values->metrics[slot], &holder, metric)) {
            record->metric = *metric;
            record->is_written = true;
            return slot;
        }
        if (!holder || holder == metric)
            return holder ? slot : NO_SLOT;
    }
    return NO_SLOT;
}

/* Readers take a wide gap in a table for damage. */
static void *reach_without_gap(hd_table *table, uint32_t index)
{
    for (uint32_t block = 0; block < hd_table_block_of(table, index); block++) {
        if (!table->blocks[block] && !hd_table_reach(table, hd_table_block_start(table, block)))
            return NULL;
    }
    return hd_table_reach(table, index);
}

_Atomic uint64_t *hd_values_exact(hd_values *values, const hd_metric *metric, hd_node_id path)
{
    int slot = slot_of(values, metric);
    hd_exact_record *record =
        slot == NO_SLOT ? NULL : reach_without_gap(&values->exact[slot], path & ~HD_NODE_OTHER);
    if (!record)
        return NULL;
    return path & HD_NODE_OTHER ? &record->other : &record->own;
}

uint64_t *hd_values_sampled(hd_values *values, const hd_metric *metric, hd_totals *totals,
                            uint32_t index)
{
    int slot = slot_of(values, metric);
    if (!totals->values)
        totals->values = hd_os_map(HD_METRIC_SLOTS * sizeof(hd_table));
    if (slot == NO_SLOT || !totals->values)
        return NULL;
    hd_table *table = &totals->values[slot];
    if (!table->segment)
        hd_table_init(table, totals->records.segment, HD_KIND_VALUES(slot), totals->records.owner,
                      sizeof(uint64_t), totals->records.limit);
    return reach_without_gap(table, index);
}
