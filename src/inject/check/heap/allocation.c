#include "inject/check/heap/allocation.h"

#include "inject/check/heap/allocator.h"
#include "inject/check/heap/callers.h"
#include "inject/check/heap/freed.h"
#include "inject/check/heap/misuse.h"
#include "inject/check/heap/patterns.h"
#include "inject/check/heap/sites.h"

#define CACHE_LINE 64

_Thread_local bool hd_mpi_allocates;

void *hd_block_begin(void *memory, size_t size, size_t written, hd_family family, uint32_t site)
{
    if (!memory)
        return NULL;
    hd_heap_block block = {(uintptr_t)memory, size, hd_mpi_allocates ? HD_SITE_UNCOUNTED : site,
                           family};
    *hd_guard_of(&block) = HD_GUARD;
    if (hd_heap_fill && !hd_mpi_allocates)
        hd_fill_fresh(&block, written);
    if (hd_blocks_add(&block))
        hd_site_allocated(block.site, size);
    return memory;
}

hd_block_ending hd_block_end(void *memory, hd_family family, const char *function, uint32_t at,
                             hd_heap_block *block)
{
    bool of_mpi = hd_family_is_mpi(family);
    if (HD_UNLIKELY(!hd_blocks_take((uintptr_t)memory, block)))
        return hd_misuse_unknown((uintptr_t)memory, function, of_mpi, at) ? HD_END_REFUSED
                                                                          : HD_END_FOREIGN;
    hd_site_freed(block->site, block->size);
    if (HD_UNLIKELY(block->family != family) && !(of_mpi && hd_family_is_mpi(block->family))) {
        hd_misuse_mismatch(block, function, at);
        if (of_mpi || hd_family_is_mpi(block->family))
            return HD_END_REFUSED;
    }
    if (HD_LIKELY(*hd_guard_of(block) == HD_GUARD))
        return HD_END_SOUND;
    hd_misuse_overrun(block, *hd_guard_of(block), function, at);
    return HD_END_DAMAGED;
}

void hd_block_free(void *memory, hd_family family, const char *function, uintptr_t caller)
{
    /* The guard is likely to be in one of these lines, and out of the cache. */
    __builtin_prefetch(memory);
    __builtin_prefetch((const char *)memory + CACHE_LINE);
    hd_heap_block block;
    uint32_t at = hd_caller_site(caller);
    hd_block_ending ending = hd_block_end(memory, family, function, at, &block);
    if (ending == HD_END_FOREIGN || (ending == HD_END_SOUND && block.site == HD_SITE_UNCOUNTED)) {
        hd_next.free(memory);
    } else if (ending == HD_END_DAMAGED) {
        hd_freed_note(&block, at);
    } else if (ending == HD_END_SOUND) {
        if (hd_heap_fill)
            hd_fill_freed(&block);
        hd_freed_give(&block, at);
    }
}
