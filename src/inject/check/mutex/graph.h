/* Which locks have been waited for while which others were held. Signal-safe; the user does the
 * locking. */
#pragma once

#include "core/format/profile.h"

#include <stdbool.h>

#define HD_GRAPH_LOCKS_MAX 65536
#define HD_GRAPH_PAIRS_MAX 262144
#define HD_NESTING_HELD_MAX 7
#define HD_PAIR_NESTINGS_MAX 3

/* One way in which a lock was waited for inside another. */
typedef struct {
    hd_node_id held_path, asked_path;
    bool asks_shared;
    uint8_t held_count;
    /* Hashes of the locks that were held, the pair's first. The low bit says "for reading". */
    uint32_t held[HD_NESTING_HELD_MAX];
} hd_nesting;

typedef enum {
    HD_OUTER, /* the lock that was held */
    HD_INNER,
} hd_pair_side;

typedef struct hd_pair hd_pair;

typedef struct hd_graph_lock {
    struct hd_graph_lock *next; /* among the free */
    const void *address;
    uintptr_t stamp;
    hd_pair *pairs[2]; /* in which it is on that side */
    uint32_t search, visits;
} hd_graph_lock;

struct hd_pair {
    hd_pair *next; /* among the free */
    hd_graph_lock *locks[2];
    struct {
        hd_pair *next, **link;
    } lists[2];
    uint32_t nesting_count;
    hd_nesting nestings[HD_PAIR_NESTINGS_MAX];
};

void hd_graph_reset(void);
/* Empties a graph that a thread may have left half changed, at the price of some memory. */
void hd_graph_abandon(void);

/* Adds it if need be. A lock with the same address and another stamp is forgotten. NULL if the
 * graph is full. */
hd_graph_lock *hd_graph_reach_lock(const void *address, uintptr_t stamp);

/* Removes a lock and its pairs. False if it was not there. */
bool hd_graph_forget_lock(const void *address);

hd_pair *hd_graph_find_pair(const hd_graph_lock *outer, const hd_graph_lock *inner);

/* NULL if the graph is full. */
hd_pair *hd_graph_reach_pair(hd_graph_lock *outer, hd_graph_lock *inner);
