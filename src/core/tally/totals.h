/* One thread's totals by path and state. Signal-safe. One writer at a time. */
#pragma once

#include "core/tally/tree.h"

#define HD_TOTALS_MAX 131056
#define HD_TOTALS_BUCKETS 1024

typedef struct {
    hd_table records;
    hd_table *values; /* by slot, from the first use of a further metric; see values.h */
    uint32_t buckets[HD_TOTALS_BUCKETS]; /* an index plus one */
} hd_totals;

/* `totals` must be all zeroes. */
bool hd_totals_init(hd_totals *totals, hd_segment *segment, uint32_t thread, uint32_t limit);

/* The index of the record to charge. When the table is full, it is that of the "other" child of
 * the deepest ancestor that has one, so no time is dropped. */
uint32_t hd_totals_find(hd_totals *totals, const hd_tree *tree, hd_node_id path,
                        hd_node_id physical, hd_state state);

static inline hd_total_record *hd_totals_at(const hd_totals *totals, uint32_t index)
{
    return hd_table_at(&totals->records, index);
}
