/* Signal-safe. */
#include "inject/cuda/launches.h"

#include "core/os/memory.h"
#include "inject/cuda/sink.h"

/* Every call takes a number, so a program that polls leaves gaps of any size between its launches.
 * Hence sets, of which only the oldest member gives way. */
#define SET_BITS 15
#define WAYS 8
#define GRAPH_BITS 14

/* The correlation, above the path. */
static _Atomic uint64_t (*sets)[WAYS];
/* The correlation, above the stream. */
static _Atomic uint64_t *graphs;

bool hd_cuda_launches_start(void)
{
    sets = hd_os_map(sizeof *sets << SET_BITS);
    graphs = hd_os_map(sizeof *graphs << GRAPH_BITS);
    return sets && graphs;
}

static uint32_t spread(uint32_t correlation, int bits)
{
    return correlation * 0x9e3779b1U >> (32 - bits);
}

static _Atomic uint64_t *set_of(uint32_t correlation)
{
    return sets[spread(correlation, SET_BITS)];
}

/* Numbers wrap around, and another thread may have noted a slightly later one. */
static uint32_t age_of(uint64_t entry, uint32_t now)
{
    const uint32_t slack = 1U << 16;
    return entry ? now + slack - (uint32_t)(entry >> 32) : UINT32_MAX;
}

void hd_cuda_launch_note(uint32_t correlation, hd_node_id path)
{
    _Atomic uint64_t *set = set_of(correlation), *oldest;
    uint64_t replaced;
    do {
        oldest = set;
        replaced = *oldest;
        for (_Atomic uint64_t *way = set + 1; way < set + WAYS; way++) {
            uint64_t entry = *way;
            if (age_of(entry, correlation) > age_of(replaced, correlation)) {
                oldest = way;
                replaced = entry;
            }
        }
    } while (!atomic_compare_exchange_weak(oldest, &replaced, (uint64_t)correlation << 32 | path));
}

bool hd_cuda_launch_find(uint32_t correlation, hd_node_id *path)
{
    _Atomic uint64_t *set = set_of(correlation);
    for (_Atomic uint64_t *way = set; way < set + WAYS; way++) {
        uint64_t entry = *way;
        if (entry && entry >> 32 == correlation) {
            *path = (hd_node_id)entry;
            return true;
        }
    }
    return false;
}

void hd_cuda_graph_note(uint32_t correlation, uint32_t stream)
{
    graphs[spread(correlation, GRAPH_BITS)] = (uint64_t)correlation << 32 | stream;
}

uint32_t hd_cuda_graph_stream(uint32_t correlation)
{
    uint64_t entry = graphs[spread(correlation, GRAPH_BITS)];
    return entry && entry >> 32 == correlation ? (uint32_t)entry : HD_CUDA_ANY;
}
