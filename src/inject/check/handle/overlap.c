#include "inject/check/handle/overlap.h"

#include "core/base/hash.h"
#include "core/memory/pool.h"
#include "inject/runtime/process.h"

#define ANSWERS 4096

/* A halo exchange asks the same questions in each step. An answer holds its layouts, so that their
 * addresses stay theirs. */
typedef struct {
    const hd_layout *layouts[2];
    int64_t counts[2], distance;
    bool overlaps;
} answer;

static answer answers[ANSWERS];

static bool list_range(int64_t offset, int64_t bytes, hd_basic basic, void *context)
{
    (void)basic;
    hd_overlap_probe *probe = context;
    if (probe->ranges)
        probe->ranges[probe->range_count] = (hd_layout_bounds){offset, offset + bytes};
    return ++probe->range_count <= HD_OVERLAP_RANGES_MAX;
}

static void sift_down(hd_layout_bounds *heap, size_t count, size_t at, hd_layout_bounds sinking)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].low > heap[child].low;
        if (heap[child].low <= sinking.low)
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

/* libc's qsort calls malloc. */
static void sort_ranges(hd_layout_bounds *ranges, size_t count)
{
    size_t sorted = 1;
    while (sorted < count && ranges[sorted - 1].low <= ranges[sorted].low)
        sorted++;
    if (sorted >= count)
        return;
    for (size_t at = count / 2; at--;)
        sift_down(ranges, count, at, ranges[at]);
    while (--count) {
        hd_layout_bounds last = ranges[count];
        ranges[count] = ranges[0];
        sift_down(ranges, count, 0, last);
    }
}

static size_t fuse_ranges(hd_layout_bounds *ranges, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept && ranges[i].low <= ranges[kept - 1].high)
            ranges[kept - 1].high = HD_MAX(ranges[kept - 1].high, ranges[i].high);
        else
            ranges[kept++] = ranges[i];
    }
    return kept;
}

static bool list_ranges(hd_overlap_probe *probe)
{
    if (probe->ranges || probe->range_count)
        return probe->ranges;
    if (!hd_layout_visit(probe->part.layout, probe->part.count, list_range, probe)) {
        HD_NOTICE("buffers of over a million separate pieces were not checked for overlap.");
        return false;
    }
    probe->ranges = hd_pool_take(probe->range_count * sizeof *probe->ranges);
    if (!probe->ranges)
        return false;
    probe->range_count = 0;
    hd_layout_visit(probe->part.layout, probe->part.count, list_range, probe);
    sort_ranges(probe->ranges, probe->range_count);
    probe->range_count = fuse_ranges(probe->ranges, probe->range_count);
    return true;
}

typedef struct {
    const hd_overlap_probe *probe;
    int64_t distance;
} comparison;

static bool misses_probe(int64_t offset, int64_t bytes, hd_basic basic, void *context)
{
    (void)basic;
    const comparison *compared = context;
    const hd_overlap_probe *probe = compared->probe;
    offset += compared->distance;
    size_t first = 0;
    for (size_t end = probe->range_count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (probe->ranges[middle].high <= offset)
            first = middle + 1;
        else
            end = middle;
    }
    return first == probe->range_count || probe->ranges[first].low >= offset + bytes;
}

bool hd_overlap_exists(hd_overlap_probe *probe, hd_mpi_part other)
{
    hd_mpi_part own = probe->part;
    if (hd_layout_is_dense(own.layout, own.count) && hd_layout_is_dense(other.layout, other.count))
        return true;
    int64_t distance = (int64_t)((uintptr_t)other.address - (uintptr_t)own.address);
    uint64_t key = hd_hash_pair(hd_hash_pair((uintptr_t)own.layout, (uintptr_t)other.layout),
                                hd_hash_pair((uint64_t)own.count, (uint64_t)distance));
    answer *known = &answers[key % ANSWERS];
    if (known->layouts[0] == own.layout && known->layouts[1] == other.layout &&
        known->counts[0] == own.count && known->counts[1] == other.count &&
        known->distance == distance)
        return known->overlaps;

    comparison compared = {probe, distance};
    bool overlaps =
        list_ranges(probe) && !hd_layout_visit(other.layout, other.count, misses_probe, &compared);
    hd_layout_drop(known->layouts[0]);
    hd_layout_drop(known->layouts[1]);
    *known = (answer){{hd_layout_hold(own.layout), hd_layout_hold(other.layout)},
                      {own.count, other.count},
                      distance,
                      overlaps};
    return overlaps;
}

void hd_overlap_probe_end(hd_overlap_probe *probe)
{
    hd_pool_give(probe->ranges);
}
