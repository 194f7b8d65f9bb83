#include "host/merge/spawns.h"

#include "host/merge/index_entry.h"
#include "host/model/id_map.h"

typedef struct {
    GArray *sizes;        /* int32_t, by a world's number from 1 */
    hd_id_map *worlds;    /* what tells a world apart, to its number */
    hd_id_map *processes; /* host, process id and rank, to a world's number */
    hd_id_map *seats;     /* size of a nameless world and rank, to an index into `sitters` plus 1 */
    GArray *sitters;      /* uint32_t: how many such worlds have had a process of that rank */
} census;

static int32_t size_of_world(const hd_index_entry *entry)
{
    return MAX(entry->ranks, entry->rank + 1);
}

static uint64_t pid_and_rank(int32_t pid, const hd_index_entry *entry)
{
    return (uint64_t)(uint32_t)pid << 32 | (uint32_t)entry->rank;
}

/* Hydra names no world. There, the n-th process with some rank and size is of the n-th world with
 * that size. */
static uint32_t turn_among_nameless(census *seen, const hd_index_entry *entry)
{
    uint32_t seat = hd_id_map_add(seen->seats, (uint64_t)entry->ranks, (uint64_t)entry->rank,
                                  seen->sitters->len + 1);
    g_array_set_size(seen->sitters, MAX(seen->sitters->len, seat));
    return ++g_array_index(seen->sitters, uint32_t, seat - 1);
}

static uint32_t world_of(census *seen, const hd_index_entry *entry)
{
    if (entry->world)
        return hd_id_map_add(seen->worlds, entry->world, 0, seen->sizes->len);
    /* A fork or an exec stays in its world. */
    uint64_t host = g_str_hash(entry->host);
    uint32_t world = hd_id_map_find(seen->processes, host, pid_and_rank(entry->pid, entry));
    if (!world)
        world = hd_id_map_find(seen->processes, host, pid_and_rank(entry->parent_pid, entry));
    if (!world)
        world = hd_id_map_add(seen->worlds, (uint64_t)entry->ranks,
                              turn_among_nameless(seen, entry), seen->sizes->len);
    return hd_id_map_add(seen->processes, host, pid_and_rank(entry->pid, entry), world);
}

static int by_start(gconstpointer a, gconstpointer b)
{
    const hd_index_entry *first = *(hd_index_entry *const *)a,
                         *second = *(hd_index_entry *const *)b;
    if (first->start_epoch_ns != second->start_epoch_ns)
        return first->start_epoch_ns < second->start_epoch_ns ? -1 : 1;
    return (first->pid > second->pid) - (first->pid < second->pid);
}

static void renumber(GPtrArray *spawned, int32_t launched)
{
    g_autoptr(GArray) sizes =
        g_array_append_val(g_array_new(FALSE, TRUE, sizeof(int32_t)), launched);
    g_autoptr(GArray) sitters = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    g_autoptr(hd_id_map) worlds = hd_id_map_new();
    g_autoptr(hd_id_map) processes = hd_id_map_new();
    g_autoptr(hd_id_map) seats = hd_id_map_new();
    census seen = {sizes, worlds, processes, seats, sitters};
    g_autofree uint32_t *world = g_new(uint32_t, spawned->len);
    for (guint i = 0; i < spawned->len; i++) {
        world[i] = world_of(&seen, spawned->pdata[i]);
        g_array_set_size(sizes, MAX(sizes->len, world[i] + 1));
        int32_t *size = &g_array_index(sizes, int32_t, world[i]);
        *size = MAX(*size, size_of_world(spawned->pdata[i]));
    }
    g_autofree int64_t *first = g_new0(int64_t, sizes->len + 1);
    for (guint i = 0; i < sizes->len; i++)
        first[i + 1] = first[i] + g_array_index(sizes, int32_t, i);
    for (guint i = 0; i < spawned->len; i++) {
        hd_index_entry *entry = spawned->pdata[i];
        entry->first_rank = first[world[i] + 1] <= HD_RANKS_MAX ? (int32_t)first[world[i]] : 0;
        entry->rank += entry->first_rank;
        entry->ranks += entry->first_rank;
    }
}

void hd_number_spawned(GPtrArray *entries)
{
    g_autoptr(GPtrArray) spawned = g_ptr_array_new();
    int32_t launched = 0;
    for (guint i = 0; i < entries->len; i++) {
        hd_index_entry *entry = g_ptr_array_index(entries, i);
        if (entry->spawned && entry->rank != HD_NO_RANK)
            g_ptr_array_add(spawned, entry);
        else
            launched = MAX(launched, size_of_world(entry));
    }
    g_ptr_array_sort(spawned, by_start);
    if (spawned->len)
        renumber(spawned, launched);
}
