#include "core/memory/arena.h"

#include "core/os/memory.h"

#include <stdatomic.h>

#define CHUNK_BYTES (256 << 10)
#define CACHE_LINE 64

typedef struct {
    _Atomic size_t used;
} chunk;

static chunk *_Atomic current;

void *hd_arena_allocate(size_t size)
{
    if (size > CHUNK_BYTES / 4)
        return hd_os_map(size);
    size = (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    for (;;) {
        chunk *seen = current;
        if (seen) {
            size_t start = atomic_fetch_add(&seen->used, size);
            if (start + size <= CHUNK_BYTES)
                return (char *)seen + start;
        }
        chunk *fresh = hd_os_map(CHUNK_BYTES);
        if (!fresh)
            return NULL;
        fresh->used = CACHE_LINE;
        if (!atomic_compare_exchange_strong(&current, &seen, fresh))
            hd_os_unmap(fresh, CHUNK_BYTES);
    }
}
