#include "inject/check/heap/sites.h"

#include "core/os/memory.h"
#include "inject/check/heap/blocks.h"
#include "inject/check/heap/mode.h"
#include "inject/runtime/process.h"
#include "inject/runtime/thread.h"
#include "inject/sample/metrics.h"
#include "inject/sample/path.h"

#define SITES_MAX (1U << HD_SITE_BITS)
#define CHUNK_SITES 4096U
#define FIRST_SITE 2
#define BY_PATH_BYTES (2 * HD_TREE_NODES_MAX * sizeof(uint32_t))

static hd_site_record first_sites[FIRST_SITE];
static hd_site_record *_Atomic chunks[SITES_MAX / CHUNK_SITES];
static _Atomic uint32_t count = FIRST_SITE;
static uint32_t first_own = FIRST_SITE;
static bool is_forked;
static _Atomic uint32_t *by_path;

static struct {
    _Alignas(64) _Atomic uint64_t live;
    _Atomic uint64_t peak;
} bytes;

void hd_sites_start(void)
{
    if (by_path) {
        hd_os_unmap((void *)by_path, BY_PATH_BYTES);
        first_own = count;
        is_forked = true;
        bytes.live = bytes.peak = 0;
    }
    by_path = hd_os_map(BY_PATH_BYTES);
    first_sites[HD_SITE_NO_PATH].is_runtimes = true;
}

uint32_t hd_site_count(void)
{
    return count;
}

hd_site_record *hd_site_at(uint32_t site)
{
    return site < FIRST_SITE ? &first_sites[site] : &chunks[site / CHUNK_SITES][site % CHUNK_SITES];
}

bool hd_site_is_inherited(uint32_t site)
{
    return is_forked && site < first_own;
}

hd_node_id hd_site_path(uint32_t site)
{
    return site < first_own ? HD_NODE_ROOT : hd_site_at(site)->path;
}

static bool provide_chunk(uint32_t site)
{
    hd_site_record *_Atomic *chunk = &chunks[site / CHUNK_SITES];
    if (!*chunk) {
        hd_site_record *none = NULL, *made = hd_os_map(CHUNK_SITES * sizeof *made);
        if (made && !atomic_compare_exchange_strong(chunk, &none, made))
            hd_os_unmap(made, CHUNK_SITES * sizeof *made);
    }
    return *chunk != NULL;
}

uint32_t hd_site_of(hd_node_id path, bool is_runtimes)
{
    if (!by_path || path == HD_NODE_ROOT)
        return HD_SITE_NO_PATH;
    _Atomic uint32_t *known = &by_path[2 * (path & ~HD_NODE_OTHER) + (path >= HD_NODE_OTHER)];
    if (*known && !is_runtimes)
        hd_site_at(*known)->is_runtimes = false;
    if (*known)
        return *known;
    uint32_t site = count, rival = 0;
    do {
        if (site == SITES_MAX || !provide_chunk(site))
            return HD_SITE_NO_PATH;
    } while (!atomic_compare_exchange_weak(&count, &site, site + 1));
    hd_site_at(site)->path = path;
    hd_site_at(site)->is_runtimes = is_runtimes;
    return atomic_compare_exchange_strong(known, &rival, site) ? site : rival;
}

#define GET(place) atomic_load_explicit(&(place), memory_order_relaxed)
#define SET(place, value) atomic_store_explicit(&(place), value, memory_order_relaxed)

static uint64_t live_bytes(hd_site_record *record)
{
    uint64_t freed = record->freed;
    return record->allocated - freed;
}

/* A site notes its share of a peak only when it next changes, so a new peak costs one store. */
static inline hd_site_record *about_to_change(uint32_t site)
{
    if (site == HD_SITE_UNCOUNTED || hd_site_is_inherited(site))
        return NULL;
    hd_site_record *record = hd_site_at(site);
    uint64_t peak = GET(bytes.peak);
    if (GET(record->peak_seen) != peak) {
        SET(record->at_peak, live_bytes(record));
        SET(record->peak_seen, peak);
    }
    return record;
}

void hd_site_allocated(uint32_t site, size_t size)
{
    hd_site_record *record = about_to_change(site);
    if (!record)
        return;
    bool is_alone = hd_heap_has_one_user();
    hd_heap_add(&record->allocations, 1, is_alone);
    hd_heap_add(&record->allocated, size, is_alone);
    SET(record->thread, hd_thread_self ? hd_thread_self->number : 0);
    uint64_t live = hd_heap_add(&bytes.live, size, is_alone);
    for (uint64_t peak = GET(bytes.peak); live > peak;) {
        if (atomic_compare_exchange_weak(&bytes.peak, &peak, live))
            break;
    }
}

void hd_site_freed(uint32_t site, size_t size)
{
    hd_site_record *record = about_to_change(site);
    if (record) {
        bool is_alone = hd_heap_has_one_user();
        hd_heap_add(&record->freed, size, is_alone);
        hd_heap_add(&bytes.live, -size, is_alone);
    }
}

static void publish(const hd_metric *metric, hd_node_id path, uint64_t amount)
{
    _Atomic uint64_t *counter = hd_metric_counter(metric, path);
    if (counter)
        SET(*counter, amount);
}

static void publish_site(hd_site_record *record, hd_node_id path)
{
    publish(&hd_metric_heap, path,
            record->peak_seen == bytes.peak ? record->at_peak : live_bytes(record));
    publish(&hd_metric_allocations, path, record->allocations);
    publish(&hd_metric_allocated, path, record->allocated);
}

void hd_sites_publish(void)
{
    if (!is_forked)
        publish_site(&first_sites[HD_SITE_NO_PATH],
                     hd_path_marker(HD_NODE_ROOT, HD_MARKER_NO_PATH));
    for (uint32_t site = first_own; site < count; site++) {
        if (hd_site_at(site)->allocations)
            publish_site(hd_site_at(site), hd_site_at(site)->path);
    }
}
