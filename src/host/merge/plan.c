#include "host/merge/plan.h"

/* A member holds at most a batch's images, and the leader the results of one turn. */
#define BATCH_BYTES (16 << 20)
#define MOST_IN_A_BATCH 64
#define MOST_IN_A_TURN 8192
#define LEAST_WORTH_A_THREAD 8

size_t hd_plan_most_members(const hd_worker_pool *pool, size_t processes)
{
    return pool && pool->threads ? processes : processes / LEAST_WORTH_A_THREAD;
}

static const hd_index_entry *entry_at(const hd_checkpoint_index *checkpoints, uint32_t index)
{
    return g_ptr_array_index(checkpoints->entries, index);
}

static uint32_t choose_batch_size(const hd_checkpoint_index *checkpoints, uint32_t members)
{
    uint64_t count = checkpoints->entries->len, bytes = 1;
    for (uint32_t i = 0; i < count; i++)
        bytes += MIN(entry_at(checkpoints, i)->bytes, BATCH_BYTES);
    uint64_t size = MIN(BATCH_BYTES * count / bytes, (count + members - 1) / members);
    return (uint32_t)MAX(MIN(size, MIN(MOST_IN_A_BATCH, MOST_IN_A_TURN / members)), 1);
}

static uint32_t end_of_batch(const hd_checkpoint_index *checkpoints, uint32_t first, uint32_t size)
{
    uint32_t end = MIN(first + size, checkpoints->entries->len);
    while (end < checkpoints->entries->len && entry_at(checkpoints, end)->rank != HD_NO_RANK &&
           entry_at(checkpoints, end)->rank == entry_at(checkpoints, end - 1)->rank)
        end++;
    return end;
}

/* Each batch is followed by a block with its entries, which is empty for the leader's. */
static void write_deal(const hd_checkpoint_index *checkpoints, uint32_t members, GByteArray *deal)
{
    uint32_t size = choose_batch_size(checkpoints, members);
    hd_buffer_put_number(deal, size);
    g_autoptr(GByteArray) entries = g_byte_array_new();
    hd_batch batch = {0};
    for (uint32_t dealt = 0; batch.end < checkpoints->entries->len || dealt % members; dealt++) {
        batch = (hd_batch){batch.end, end_of_batch(checkpoints, batch.end, size)};
        g_byte_array_set_size(entries, 0);
        for (uint32_t i = batch.first; dealt % members && i < batch.end; i++)
            hd_index_entry_put(entry_at(checkpoints, i), entries);
        HD_BUFFER_PUT(deal, batch);
        hd_buffer_put_block(deal, entries->data, entries->len);
    }
}

static void take_batch(hd_plan *plan, hd_batch batch, hd_buffer entries)
{
    g_array_append_val(plan->batches, batch);
    plan->turns++;
    for (uint32_t i = batch.first; hd_buffer_size(&entries); i++) {
        g_ptr_array_set_size(plan->entries, (gint)i);
        g_ptr_array_add(plan->entries, hd_index_entry_take(&entries));
    }
}

hd_plan hd_plan_deal(hd_workers *workers, const hd_checkpoint_index *checkpoints)
{
    g_autoptr(GByteArray) written = g_byte_array_new();
    if (checkpoints)
        write_deal(checkpoints, (uint32_t)workers->size, written);
    g_autoptr(GByteArray) heard = hd_workers_broadcast(workers, written);
    hd_buffer deal = hd_buffer_open(heard);
    hd_plan plan = {.batch_size = (uint32_t)hd_buffer_take_number(&deal),
                    .batches = g_array_new(FALSE, FALSE, sizeof(hd_batch)),
                    .entries = checkpoints ? g_ptr_array_ref(checkpoints->entries)
                                           : hd_index_entries_new()};
    for (int member = 0; hd_buffer_size(&deal); member = (member + 1) % workers->size) {
        hd_batch batch = *HD_BUFFER_TAKE(&deal, hd_batch);
        hd_buffer entries = hd_buffer_take_block(&deal);
        if (member == workers->member)
            take_batch(&plan, batch, entries);
    }
    return plan;
}

void hd_plan_clear(hd_plan *plan)
{
    g_array_unref(plan->batches);
    g_ptr_array_unref(plan->entries);
}
