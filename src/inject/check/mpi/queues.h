/* Queues by key, of items that start with a link. The user does the locking. */
#pragma once

#include "core/memory/map.h"

#include <stdbool.h>

typedef struct hd_queue_link {
    struct hd_queue_link *before, *after;
} hd_queue_link;

typedef hd_map hd_queues;
#define HD_QUEUES HD_MAP_OF(hd_queue_link)

/* False without memory. */
bool hd_queue_append(hd_queues *queues, uint64_t key, hd_queue_link *item);
void hd_queue_remove(hd_queues *queues, uint64_t key, hd_queue_link *item);

/* NULL if the queue is empty. */
void *hd_queue_first(const hd_queues *queues, uint64_t key);

/* The first item of each queue: start with `*cursor` 0, and stop at NULL. */
void *hd_queues_next(const hd_queues *queues, uint32_t *cursor);
