/* Signal-safe. */
#include "inject/fault/holdings.h"

#include "core/memory/map.h"
#include "core/os/memory.h"
#include "core/os/peek.h"
#include "core/os/resource_limit.h"
#include "inject/runtime/process.h"
#include "inject/sample/path.h"

#include <string.h>

#define LOW_DESCRIPTORS 1024
#define DESCRIPTORS_MAX (1 << 20)
/* A program that gets over a refusal may meet the next at once. */
#define CENSUS_INTERVAL_NS (100 * HD_MILLISECOND)
/* A signal handler may have interrupted the holder. */
#define LOCK_PATIENCE_NS (20 * HD_MILLISECOND)
/* With fewer threads than this, the limit is at fault, or other processes are. */
#define LEAST_THREADS 32

typedef struct {
    hd_node_id made_at;
    uint32_t count;
} holding;

static heddle_spinlock lock;
static hd_map held[HD_RESOURCE_COUNT];
static hd_node_id low_origins[LOW_DESCRIPTORS], *_Atomic high_origins;
static hd_storage_key thread_key = {.size = sizeof(hd_node_id)};
static hd_table shortages;

void hd_holding_add(hd_resource resource, uint64_t value, hd_node_id made_at)
{
    if (!hd_spin_acquire_within(&lock, LOCK_PATIENCE_NS))
        return;
    held[resource].value_size = sizeof(holding);
    holding *known = hd_map_reach(&held[resource], value);
    /* A thread that was detached gives its handle up unseen. */
    if (known)
        *known = (holding){made_at, resource == HD_RESOURCE_THREAD ? 1 : known->count + 1};
    hd_spin_release(&lock);
}

void hd_holding_remove(hd_resource resource, uint64_t value)
{
    if (!hd_process_is_measured())
        return;
    if (!hd_spin_acquire_within(&lock, LOCK_PATIENCE_NS))
        return;
    holding *known = hd_map_find(&held[resource], value);
    if (known && --known->count == 0)
        hd_map_remove(&held[resource], known);
    hd_spin_release(&lock);
}

uint32_t hd_holdings_count(hd_resource resource)
{
    return held[resource].count;
}

static hd_node_id *origin_of(unsigned descriptor)
{
    if (descriptor < LOW_DESCRIPTORS)
        return &low_origins[descriptor];
    return high_origins && descriptor < DESCRIPTORS_MAX ? &high_origins[descriptor] : NULL;
}

void hd_descriptor_note_origin(int descriptor, hd_node_id made_at)
{
    if (descriptor >= LOW_DESCRIPTORS && made_at && !high_origins) {
        hd_node_id *none = NULL, *fresh = hd_os_map(DESCRIPTORS_MAX * sizeof *fresh);
        if (fresh && !atomic_compare_exchange_strong(&high_origins, &none, fresh))
            hd_os_unmap(fresh, DESCRIPTORS_MAX * sizeof *fresh);
    }
    hd_node_id *origin = origin_of((unsigned)descriptor);
    if (origin && *origin != made_at)
        *origin = made_at;
}

/* Misra and Gries: without a free row, the newcomer and each other key lose one. */
void hd_census_count(hd_holdings_census *census, uint64_t key, uint64_t count)
{
    census->total += count;
    struct hd_census_row *free_row = NULL, *end = census->rows + HD_CENSUS_KEYS;
    for (struct hd_census_row *row = census->rows; key && row < end; row++) {
        if (row->key == key) {
            row->count += count;
            return;
        }
        free_row = !free_row && !row->count ? row : free_row;
    }
    if (free_row)
        *free_row = (struct hd_census_row){key, count};
    for (struct hd_census_row *row = census->rows; key && !free_row && row < end; row++)
        row->count--;
}

struct hd_census_row hd_census_leader(const hd_holdings_census *census)
{
    struct hd_census_row leader = {0};
    for (size_t i = 0; i < HD_CENSUS_KEYS; i++)
        leader = census->rows[i].count > leader.count ? census->rows[i] : leader;
    return leader;
}

void hd_shortage_save(hd_shortage_record shortage)
{
    hd_shortage_record *record = hd_process_record(&shortages, HD_KIND_SHORTAGE, sizeof *record);
    shortage.epoch_ns = hd_os_epoch_ns();
    shortage.refused_at = hd_thread_self ? hd_path_here(hd_thread_self) : HD_NODE_ROOT;
    if (record)
        *record = shortage;
}

static void count_handles(hd_resource resource, hd_holdings_census *census)
{
    if (!hd_spin_acquire_within(&lock, LOCK_PATIENCE_NS))
        return;
    uint32_t cursor = 0;
    uint64_t value;
    for (const holding *each; (each = hd_map_next(&held[resource], &cursor, &value));) {
        /* A thread's handle lies in its stack, which goes when the thread is released. */
        if (resource != HD_RESOURCE_THREAD || hd_peek_readable(value))
            hd_census_count(census, each->made_at, each->count);
    }
    hd_spin_release(&lock);
}

void hd_note_shortage(hd_resource resource)
{
    static _Atomic uint64_t counted_ns[HD_RESOURCE_COUNT];
    if (!hd_process_owns_segment())
        return;
    uint64_t now_ns = hd_os_now_ns();
    if (now_ns - counted_ns[resource] < CENSUS_INTERVAL_NS)
        return;
    counted_ns[resource] = now_ns;
    hd_holdings_census census = {0};
    uint64_t limit = resource == HD_RESOURCE_DESCRIPTOR ? hd_os_limit(RLIMIT_NOFILE) : 0;
    for (unsigned descriptor = 0; descriptor < limit && origin_of(descriptor); descriptor++)
        hd_census_count(&census, *origin_of(descriptor), 1);
    count_handles(resource, &census);
    struct hd_census_row leader = hd_census_leader(&census);
    if (resource != HD_RESOURCE_THREAD || census.total >= LEAST_THREADS)
        hd_shortage_save((hd_shortage_record){.resource = resource,
                                              .held = HD_MAX(census.total, limit),
                                              .limit = limit,
                                              .most = leader.count,
                                              .made_at = (hd_node_id)leader.key});
}

/* The parent's paths mean nothing in a child, and another thread may have held the lock. */
static void process_start(bool forked)
{
    if (!forked)
        return;
    lock = (heddle_spinlock){0};
    memset(held, 0, sizeof held);
    memset(low_origins, 0, sizeof low_origins);
    high_origins = NULL;
}

static void thread_create(hd_thread *child)
{
    hd_node_id *made_at = hd_thread_storage(child, &thread_key);
    if (made_at)
        *made_at = hd_thread_self ? hd_path_here(hd_thread_self) : HD_NODE_ROOT;
}

static void thread_start(hd_thread *thread)
{
    const hd_node_id *made_at = hd_thread_storage_if_any(thread, &thread_key);
    if (made_at && thread->start_routine)
        hd_holding_add(HD_RESOURCE_THREAD, thread->handle, *made_at);
}

static void thread_refused(__attribute__((unused)) uintptr_t start_routine)
{
    hd_note_shortage(HD_RESOURCE_THREAD);
}

const hd_service hd_service_holdings = {.thread_refused = thread_refused,
                                        .process_start = process_start,
                                        .thread_create = thread_create,
                                        .thread_start = thread_start};
