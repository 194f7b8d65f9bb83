/* C's allocation functions. Each asks the program's allocator for the same, plus a guard. */
#include "inject/check/heap/allocation.h"
#include "inject/check/heap/allocator.h"
#include "inject/check/heap/callers.h"
#include "inject/check/heap/entry.h"
#include "inject/check/heap/freed.h"
#include "inject/check/heap/patterns.h"
#include "inject/check/heap/sites.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Under meminit, realloc always moves a block this small, so that stale pointers show. */
#define ALWAYS_MOVED_BYTES 1024

static inline void *allocate(size_t size, uintptr_t caller)
{
    if (!hd_allocator_is_ready())
        return hd_allocator_early(size);
    if (!hd_heap_is_followed())
        return hd_next.malloc(size);
    uint32_t site = hd_caller_site(caller);
    return hd_block_begin(hd_next.malloc(hd_guarded_size(size)), size, 0, HD_BY_MALLOC, site);
}

void *heddle_heap_malloc(size_t size)
{
    return allocate(size, HD_CALLER());
}

static size_t product(size_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

void *heddle_heap_calloc(size_t count, size_t size)
{
    hd_allocator_was_called = true;
    size_t bytes = product(count, size);
    if (!hd_allocator_is_ready())
        return hd_allocator_early(bytes);
    if (!hd_heap_is_followed())
        return hd_next.calloc(count, size);
    uint32_t site = hd_caller_site(HD_CALLER());
    return hd_block_begin(hd_next.calloc(1, hd_guarded_size(bytes)), bytes, bytes, HD_BY_MALLOC,
                          site);
}

void heddle_heap_free(void *memory)
{
    if (!memory || hd_allocator_is_early(memory) || !hd_allocator_is_ready())
        return;
    if (hd_heap_is_followed())
        hd_block_free(memory, HD_BY_MALLOC, "free", HD_CALLER());
    else
        hd_next.free(memory);
}

static void *move(const hd_heap_block *old, size_t size, uint32_t at, bool is_sound)
{
    void *moved = hd_next.malloc(hd_guarded_size(size));
    if (!moved)
        return NULL;
    memcpy(moved, (void *)old->start, HD_MIN(old->size, size));
    if (is_sound) {
        hd_fill_freed(old);
        hd_freed_give(old, at);
    }
    return moved;
}

static void *resize(const hd_heap_block *old, size_t size, uint32_t at)
{
    if (hd_heap_fill && old->size <= ALWAYS_MOVED_BYTES)
        return move(old, size, at, true);
    void *resized = hd_next.realloc((void *)old->start, hd_guarded_size(size));
    if (resized && (uintptr_t)resized != old->start)
        hd_freed_note(old, at);
    return resized;
}

static void *reallocate(void *memory, size_t size, uintptr_t caller)
{
    if (!memory)
        return allocate(size, caller);
    if (hd_allocator_is_early(memory) || !hd_allocator_is_ready())
        return NULL;
    if (!hd_heap_is_followed())
        return hd_next.realloc(memory, size);
    if (size == 0) {
        hd_block_free(memory, HD_BY_MALLOC, "realloc", caller);
        return NULL;
    }
    hd_heap_block old;
    uint32_t at = hd_caller_site(caller);
    hd_block_ending ending = hd_block_end(memory, HD_BY_MALLOC, "realloc", at, &old);
    if (ending == HD_END_FOREIGN)
        return hd_next.realloc(memory, size);
    if (ending == HD_END_REFUSED) {
        errno = ENOMEM;
        return NULL;
    }
    void *resized = ending == HD_END_SOUND ? resize(&old, size, at) : move(&old, size, at, false);
    if (!resized)
        hd_block_begin(memory, old.size, old.size, old.family, old.site);
    return hd_block_begin(resized, size, old.size, HD_BY_MALLOC, at);
}

void *heddle_heap_realloc(void *memory, size_t size)
{
    return reallocate(memory, size, HD_CALLER());
}

void *heddle_heap_reallocarray(void *memory, size_t count, size_t size)
{
    return reallocate(memory, product(count, size), HD_CALLER());
}

int heddle_heap_posix_memalign(void **memory, size_t alignment, size_t size)
{
    if (!hd_allocator_is_ready())
        return ENOMEM;
    if (!hd_heap_is_followed())
        return hd_next.posix_memalign(memory, alignment, size);
    uint32_t site = hd_caller_site(HD_CALLER());
    int error = hd_next.posix_memalign(memory, alignment, hd_guarded_size(size));
    if (!error)
        hd_block_begin(*memory, size, 0, HD_BY_MALLOC, site);
    return error;
}

/* The function comes by its place, which is filled in only when the allocator is ready. */
static void *align(void *(**function)(size_t, size_t), size_t alignment, size_t size,
                   uintptr_t caller)
{
    if (!hd_allocator_is_ready())
        return NULL;
    if (!hd_heap_is_followed())
        return (*function)(alignment, size);
    uint32_t site = hd_caller_site(caller);
    return hd_block_begin((*function)(alignment, hd_guarded_size(size)), size, 0, HD_BY_MALLOC,
                          site);
}

void *heddle_heap_aligned_alloc(size_t alignment, size_t size)
{
    return align(&hd_next.aligned_alloc, alignment, size, HD_CALLER());
}

void *heddle_heap_memalign(size_t alignment, size_t size)
{
    return align(&hd_next.memalign, alignment, size, HD_CALLER());
}

void *heddle_heap_valloc(size_t size)
{
    return align(&hd_next.memalign, (size_t)getpagesize(), size, HD_CALLER());
}

void *heddle_heap_pvalloc(size_t size)
{
    size_t page = (size_t)getpagesize();
    size_t whole = size > SIZE_MAX - page ? size : (HD_MAX(size, 1) + page - 1) & -page;
    return align(&hd_next.memalign, page, whole, HD_CALLER());
}

/* The program may write all of that, so it must not include the guard. */
size_t heddle_heap_usable_size(void *memory)
{
    hd_heap_block block;
    if (hd_allocator_is_early(memory) || !hd_allocator_is_ready())
        return 0;
    return hd_heap_is_followed() && hd_blocks_find((uintptr_t)memory, &block)
               ? block.size
               : hd_next.malloc_usable_size(memory);
}
