#include "inject/check/cuda/device_memory.h"

#include "core/memory/map.h"
#include "core/os/spin_lock.h"
#include "inject/check/faults.h"

typedef struct {
    uint64_t size;
    hd_node_id path;
} block;

static heddle_spinlock lock;
static hd_map blocks = HD_MAP_OF(block); /* by address */

static void report(const block *leaked)
{
    hd_fault_add(&(hd_fault){.kind = HD_FAULT_LEAK,
                             .rule = "device-leak",
                             .path = leaked->path,
                             .counted = "block",
                             .bytes = leaked->size},
                 "Device memory was never freed.\nA free in a global's destructor can come "
                 "after CUDA has shut down, and then fails.");
}

void hd_cuda_memory_add(uint64_t address, uint64_t size, hd_node_id path)
{
    hd_spin_acquire(&lock);
    block *kept = hd_map_find(&blocks, address);
    /* An address comes again without a free only when the first block's context was destroyed. */
    if (kept)
        report(kept);
    else
        kept = hd_map_reach(&blocks, address);
    if (kept)
        *kept = (block){size, path};
    hd_spin_release(&lock);
}

void hd_cuda_memory_remove(uint64_t address)
{
    hd_spin_acquire(&lock);
    block *removed = hd_map_find(&blocks, address);
    if (removed)
        hd_map_remove(&blocks, removed);
    hd_spin_release(&lock);
}

void hd_cuda_memory_report(void)
{
    if (!hd_spin_try(&lock))
        return;
    uint32_t cursor = 0;
    uint64_t address;
    for (const block *left; (left = hd_map_next(&blocks, &cursor, &address));)
        report(left);
    hd_spin_release(&lock);
}
