/* The map holds a link for each queue: `after` is its first item, and `before` its last. */
#include "inject/check/mpi/queues.h"

bool hd_queue_append(hd_queues *queues, uint64_t key, hd_queue_link *item)
{
    hd_queue_link *ends = hd_map_reach(queues, key);
    if (!ends)
        return false;
    *item = (hd_queue_link){.before = ends->before};
    (ends->before ? ends->before : ends)->after = item;
    ends->before = item;
    return true;
}

void hd_queue_remove(hd_queues *queues, uint64_t key, hd_queue_link *item)
{
    hd_queue_link *ends = hd_map_find(queues, key);
    (item->before ? item->before : ends)->after = item->after;
    (item->after ? item->after : ends)->before = item->before;
    if (!ends->after)
        hd_map_remove(queues, ends);
}

void *hd_queue_first(const hd_queues *queues, uint64_t key)
{
    const hd_queue_link *ends = hd_map_find(queues, key);
    return ends ? ends->after : NULL;
}

void *hd_queues_next(const hd_queues *queues, uint32_t *cursor)
{
    uint64_t key;
    const hd_queue_link *ends = hd_map_next(queues, cursor, &key);
    return ends ? ends->after : NULL;
}
