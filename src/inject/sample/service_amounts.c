/* Signal-safe. */
#include "inject/runtime/process.h"
#include "inject/runtime/service.h"
#include "inject/sample/amounts.h"

static hd_table tables[HD_QUANTITY_COUNT];

_Atomic uint64_t *hd_amount_of(hd_quantity quantity, hd_node_id path)
{
    hd_table *table = &tables[quantity];
    uint32_t node = path & ~HD_NODE_OTHER;
    /* Readers take a wide gap in a table for damage. */
    for (uint32_t block = 0; block < hd_table_block_of(table, node); block++) {
        if (!table->blocks[block] && !hd_table_reach(table, hd_table_block_start(table, block)))
            return NULL;
    }
    hd_amount_record *record = hd_table_reach(table, node);
    if (!record)
        return NULL;
    return path & HD_NODE_OTHER ? &record->other : &record->own;
}

void hd_amount_add(hd_quantity quantity, hd_node_id path, uint64_t amount)
{
    _Atomic uint64_t *counter = hd_amount_of(quantity, path);
    if (counter)
        atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}

static void process_start(__attribute__((unused)) bool forked)
{
    for (hd_quantity quantity = 0; quantity < HD_QUANTITY_COUNT; quantity++)
        hd_table_init(&tables[quantity], hd_process_segment(), HD_KIND_AMOUNT(quantity),
                      HD_OWNER_PROCESS, sizeof(hd_amount_record), HD_TREE_NODES_MAX);
}

const hd_service hd_service_amounts = {.process_start = process_start};
