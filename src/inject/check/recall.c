/* Each thread keeps the stacks that it has seen in a trie, which lives in a hash table: the key of
 * a stack is that of the one it was first mistaken for, mixed with the word where they part.
 * Signal-safe. */
#include "inject/check/recall.h"

#include "arch_frame.h"
#include "core/base/hash.h"
#include "core/unwind/module_table.h"
#include "core/unwind/stack.h"
#include "inject/annotations/regions.h"
#include "inject/python/interpreter.h"
#include "inject/python/naming.h"
#include "inject/runtime/process.h"
#include "inject/sample/path.h"
#include "inject/threads/activity.h"
#include "inject/threads/origin.h"

#include <string.h>

#define SLOTS 4096
#define RETURNS_MAX 65536
#define DEPTH_MAX 512
#define TURNS_MAX 24
/* A walk takes over 2 KiB of the stack, and libc's own data may take 3 of its stated size. */
#define LAST_STACK_BYTES (7 << 10)

typedef struct {
    uintptr_t place, address;
} return_word;

typedef struct {
    uint64_t key;
    uint32_t value;
    uint16_t first, count; /* of its returns, innermost first */
} known_stack;

typedef struct {
    uint64_t generation; /* see generation_of */
    uint32_t used;
    volatile bool in_use;
    known_stack stacks[SLOTS];
    return_word returns[RETURNS_MAX];
} stack_cache;

/* Paths change when a library is unloaded, and when a new thread takes over this one's storage. */
static uint64_t generation_of(const hd_thread *self)
{
    return hd_modules_generation + self->record->started;
}

static void clear(stack_cache *cache)
{
    if (cache->used)
        memset(cache->stacks, 0, sizeof cache->stacks);
    cache->used = 0;
    cache->generation = generation_of(hd_thread_self);
}

/* What a logical path depends on besides the stack. */
static uint64_t context_of(hd_thread *self)
{
    const hd_activity *activity = hd_activity_self;
    uint64_t context = hd_regions_digest(self) + (hd_own_python ? hd_python_digest(self) : 0);
    for (uint32_t depth = activity ? activity->depth : 0; depth > 0; depth--) {
        if (activity->scopes[depth - 1].origin)
            return context + hd_origin_node(activity->scopes[depth - 1].origin, true);
    }
    return context;
}

static inline uintptr_t differs(const return_word *word)
{
    return hd_stack_word(word->place) ^ word->address;
}

/* The stack that is now there; or NULL, with `key` changed to the one to store it under. */
static const known_stack *recall(const stack_cache *cache, uint64_t *key)
{
    for (int turns = 0; turns < TURNS_MAX; turns++) {
        const known_stack *stack = &cache->stacks[*key % SLOTS];
        if (stack->key != *key)
            return NULL;
        const return_word *word = &cache->returns[stack->first], *end = word + stack->count;
        while (end - word >= 4 &&
               !(differs(word) | differs(word + 1) | differs(word + 2) | differs(word + 3)))
            word += 4;
        while (word < end && !differs(word))
            word++;
        if (word == end)
            return stack;
        *key = hd_hash_pair(*key + word->place, hd_stack_word(word->place));
    }
    return NULL;
}

static void remember(stack_cache *cache, uint64_t key, const hd_walk *walk, uintptr_t caller,
                     uint32_t value)
{
    hd_stack_bounds bounds = hd_thread_self->stack;
    if (!walk->rooted || walk->depth > DEPTH_MAX || caller < bounds.low)
        return;
    if (cache->used + walk->depth >= RETURNS_MAX) {
        clear(cache);
        return;
    }
    uint32_t end = cache->used;
    for (uint32_t i = walk->depth - 1; i > 0; i--) {
        uintptr_t cfa = walk->frames[i].cfa;
        return_word word = {cfa - HD_RETURN_ADDRESS_DEPTH, walk->frames[i - 1].address + 1};
        if (cfa < caller && end == cache->used)
            continue;
        if (cfa < caller || cfa > bounds.high || hd_stack_word(word.place) != word.address)
            return;
        cache->returns[end++] = word;
    }
    cache->stacks[key % SLOTS] =
        (known_stack){key, value, (uint16_t)cache->used, (uint16_t)(end - cache->used)};
    cache->used = end;
}

HD_NOINLINE static uint32_t walk_for_value(const hd_recaller *recaller, hd_thread *self,
                                           stack_cache *cache, uint64_t key, uintptr_t caller)
{
    /* In a new child, a library's handler of fork may run before heddle's has let go of the
     * segment. And after a fork in a signal handler, `self` may be the parent's. */
    if (!hd_process_owns_segment() || self != hd_thread_self)
        return recaller->none;
    uint64_t context = context_of(self);
    hd_node_id path = hd_path_here(self);
    hd_walk walk;
    if (!hd_thread_walk(self, UINT32_MAX, &walk))
        return recaller->none;
    uint32_t value = recaller->value_of ? recaller->value_of(self, path, &walk) : path;
    /* The walk may have been the first to find the thread's Python frames. */
    if (context == context_of(self))
        remember(cache, key, &walk, caller, value);
    hd_thread_return_tracer(self);
    return value;
}

static bool stack_is_nearly_full(const hd_thread *self, uintptr_t caller)
{
    return caller - (self->stack.high - self->stack_size) < LAST_STACK_BYTES;
}

uint32_t hd_recall(hd_recaller *recaller, uintptr_t caller, uint64_t salt)
{
    hd_thread *self = hd_thread_self;
    stack_cache *cache = self ? hd_thread_storage_if_any(self, &recaller->storage) : NULL;
    if (HD_UNLIKELY(!cache && self)) {
        recaller->storage.size = sizeof *cache;
        cache = hd_thread_storage(self, &recaller->storage);
    }
    if (!cache || cache->in_use)
        return recaller->none;
    cache->in_use = true;
    if (HD_UNLIKELY(cache->generation != generation_of(self)))
        clear(cache);
    uint64_t key = hd_hash_pair(caller ^ hd_stack_word(caller - HD_RETURN_ADDRESS_DEPTH) << 16,
                                context_of(self) + (salt << 32));
    const known_stack *known = recall(cache, &key);
    uint32_t value = recaller->none;
    if (known)
        value = known->value;
    else if (!stack_is_nearly_full(self, caller))
        value = walk_for_value(recaller, self, cache, key, caller);
    cache->in_use = false;
    return value;
}
