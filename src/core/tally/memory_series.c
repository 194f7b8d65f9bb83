#include "core/tally/memory_series.h"

#include "core/base/attributes.h"
#include "core/base/hash.h"

#define FIRST_PERIOD_NS (16 * HD_MILLISECOND)

static hd_memory_period joined(hd_memory_period one, hd_memory_period other, uint64_t seed)
{
    uint64_t touched = one.touched_bytes + other.touched_bytes;
    bool takes_other = touched && hd_hash_pair(seed, touched) % touched < other.touched_bytes;
    return (hd_memory_period){.resident_bytes = HD_MAX(one.resident_bytes, other.resident_bytes),
                              .data_bytes = HD_MAX(one.data_bytes, other.data_bytes),
                              .touched_bytes = touched,
                              .path = takes_other ? other.path : one.path};
}

void hd_memory_series_add(hd_memory_period *periods, uint64_t *period_ns, uint64_t now_ns,
                          hd_memory_period reading)
{
    *period_ns = HD_MAX(*period_ns, FIRST_PERIOD_NS);
    for (; now_ns / *period_ns >= HD_MEMORY_PERIODS; *period_ns *= 2) {
        for (size_t i = 0; i < HD_MEMORY_PERIODS; i++)
            periods[i] = 2 * i < HD_MEMORY_PERIODS
                             ? joined(periods[2 * i], periods[2 * i + 1], now_ns + i)
                             : (hd_memory_period){0};
    }
    hd_memory_period *current = &periods[now_ns / *period_ns];
    *current = joined(*current, reading, now_ns);
}
