/* Signal-safe. */
#include "inject/check/mutex/graph.h"

#include "core/memory/map.h"
#include "core/os/memory.h"

/* The maps hold pointers, since the locks and pairs point to each other and so must not move. */
static struct {
    hd_map lock_at, pair_of;
    hd_graph_lock *free_locks;
    hd_pair *free_pairs;
    uint32_t lock_count, pair_count;
    hd_graph_lock locks[HD_GRAPH_LOCKS_MAX];
    hd_pair pairs[HD_GRAPH_PAIRS_MAX];
} * graph;

void hd_graph_abandon(void)
{
    if (graph)
        hd_os_unmap(graph, sizeof *graph);
    graph = NULL;
}

void hd_graph_reset(void)
{
    if (graph) {
        hd_map_clear(&graph->lock_at);
        hd_map_clear(&graph->pair_of);
    }
    hd_graph_abandon();
}

static uint64_t key_of(const hd_graph_lock *outer, const hd_graph_lock *inner)
{
    return (uint64_t)(outer - graph->locks) * HD_GRAPH_LOCKS_MAX + (uint64_t)(inner - graph->locks);
}

static void remove_pair(hd_pair *pair)
{
    uint64_t key = key_of(pair->locks[HD_OUTER], pair->locks[HD_INNER]);
    hd_map_remove(&graph->pair_of, hd_map_find(&graph->pair_of, key));
    for (hd_pair_side side = HD_OUTER; side <= HD_INNER; side++) {
        hd_pair *next = *pair->lists[side].link = pair->lists[side].next;
        if (next)
            next->lists[side].link = pair->lists[side].link;
    }
    pair->next = graph->free_pairs;
    graph->free_pairs = pair;
}

bool hd_graph_forget_lock(const void *address)
{
    hd_graph_lock **entry = graph ? hd_map_find(&graph->lock_at, (uintptr_t)address) : NULL;
    if (!entry)
        return false;
    hd_graph_lock *lock = *entry;
    for (hd_pair_side side = HD_OUTER; side <= HD_INNER; side++)
        while (lock->pairs[side])
            remove_pair(lock->pairs[side]);
    hd_map_remove(&graph->lock_at, entry);
    lock->next = graph->free_locks;
    graph->free_locks = lock;
    return true;
}

hd_graph_lock *hd_graph_reach_lock(const void *address, uintptr_t stamp)
{
    if (!graph && (graph = hd_os_map(sizeof *graph)))
        graph->lock_at = graph->pair_of = (hd_map)HD_MAP_OF(void *);
    if (!graph)
        return NULL;
    hd_graph_lock **entry = hd_map_find(&graph->lock_at, (uintptr_t)address);
    if (entry && (*entry)->stamp == stamp)
        return *entry;
    if (entry)
        hd_graph_forget_lock(address);
    hd_graph_lock *lock = graph->free_locks;
    if (lock)
        graph->free_locks = lock->next;
    else if (graph->lock_count < HD_GRAPH_LOCKS_MAX)
        lock = &graph->locks[graph->lock_count++];
    else
        return NULL;
    *lock = (hd_graph_lock){.address = address, .stamp = stamp};
    entry = hd_map_reach(&graph->lock_at, (uintptr_t)address);
    return entry ? *entry = lock : NULL;
}

hd_pair *hd_graph_find_pair(const hd_graph_lock *outer, const hd_graph_lock *inner)
{
    hd_pair **entry = hd_map_find(&graph->pair_of, key_of(outer, inner));
    return entry ? *entry : NULL;
}

hd_pair *hd_graph_reach_pair(hd_graph_lock *outer, hd_graph_lock *inner)
{
    hd_pair *pair = hd_graph_find_pair(outer, inner);
    if (pair)
        return pair;
    pair = graph->free_pairs;
    if (pair)
        graph->free_pairs = pair->next;
    else if (graph->pair_count < HD_GRAPH_PAIRS_MAX)
        pair = &graph->pairs[graph->pair_count++];
    else
        return NULL;
    hd_pair **entry = hd_map_reach(&graph->pair_of, key_of(outer, inner));
    if (!entry)
        return NULL;
    *pair = (hd_pair){.locks = {outer, inner}};
    for (hd_pair_side side = HD_OUTER; side <= HD_INNER; side++) {
        hd_pair **head = &pair->locks[side]->pairs[side];
        pair->lists[side].next = *head;
        pair->lists[side].link = head;
        if (*head)
            (*head)->lists[side].link = &pair->lists[side].next;
        *head = pair;
    }
    return *entry = pair;
}
