#include "inject/check/heap/leaks/roots.h"

#include "core/os/clock.h"
#include "core/os/task.h"
#include "inject/check/heap/allocator.h"
#include "inject/check/heap/leaks/frozen.h"
#include "inject/check/heap/leaks/mappings.h"
#include "inject/interpose/linux/loader.h"
#include "inject/sample/path.h"
#include "inject/threads/activity.h"
#include "inject/threads/registry.h"

#include <string.h>

#define ENDED_MAX 256
#define GAPS_MAX (HD_THREADS_MAX + ENDED_MAX + 2)
#define LIBC_ARENA_BYTES ((uintptr_t)64 << 20)
#define RED_ZONE_BYTES 128
#define PATIENCE_MS 20

bool hd_roots_saw_swap;

/* The first word of a thread's descriptor shows that the memory is still its stack. */
static struct {
    hd_stack_bounds stack;
    uint32_t proof;
} ended[ENDED_MAX];
static _Atomic uint32_t endings;

static hd_address_range gaps[GAPS_MAX]; /* what is skipped */
static uint32_t gap_count, lasting_gaps;
static void (*visitor)(hd_address_range range);

void hd_roots_prepare(void)
{
    gaps[lasting_gaps++] = hd_loader_library_holding((uintptr_t)gaps).image.extent;
    if (!hd_next.is_libc)
        gaps[lasting_gaps++] = hd_loader_library_holding((uintptr_t)hd_next.malloc).image.extent;
}

void hd_roots_thread_ends(const hd_thread *thread)
{
    if (thread->number == 0)
        return;
    uint32_t place = 0;
    while (place < ENDED_MAX && ended[place].stack.high != thread->stack.high)
        place++;
    place = place < ENDED_MAX ? place : endings++ % ENDED_MAX;
    ended[place].stack = thread->stack;
    memcpy(&ended[place].proof, (const void *)thread->stack.high, sizeof(uint32_t));
}

static hd_thread *other_running(uint32_t number)
{
    hd_thread *thread = hd_thread_at(number);
    return thread && thread != hd_thread_self && thread->phase != HD_THREAD_FREE ? thread : NULL;
}

bool hd_roots_thread_is_opaque(uint32_t number)
{
    hd_thread *thread = other_running(number);
    const hd_activity *activity = thread ? hd_activity_of(thread) : NULL;
    bool is_idle_worker =
        activity && activity->is_worker &&
        (activity->depth == 0 || hd_activity_wait(activity).stance == HD_WAITS_FOR_TEAM);
    return thread && !is_idle_worker;
}

/* The first thread's lower bound is only a limit, so a gap ends with the mapping of its top. */
static void skip_below(const hd_thread *thread, uintptr_t used)
{
    if (used > thread->stack.low && used <= thread->stack.high)
        gaps[gap_count++] = (hd_address_range){thread->stack.low, used};
}

/* Once main has returned, the stack holds only libc's frames, which are full of stale words. */
static uintptr_t own_stack_in_use(hd_thread *self, uintptr_t caller)
{
    hd_walk walk;
    if (self->number != 0 || !hd_thread_walk(self, UINT32_MAX, &walk))
        return caller;
    bool returned = walk.complete && walk.depth > 1;
    for (uint32_t i = 1; returned && i < walk.depth; i++)
        returned = hd_frame_is_system(walk.frames[i].frame);
    hd_thread_return_tracer(self);
    return returned ? walk.frames[1].cfa : caller;
}

static bool stack_is_in_use(uintptr_t high)
{
    for (uint32_t number = 0; number < hd_thread_count(); number++) {
        const hd_thread *thread = hd_thread_at(number);
        if (thread && thread->phase != HD_THREAD_FREE && thread->stack.high == high)
            return true;
    }
    return false;
}

static void skip_dead_stacks(uintptr_t caller)
{
    if (hd_thread_self)
        skip_below(hd_thread_self, own_stack_in_use(hd_thread_self, caller));
    /* A runtime's workers spin for a moment before they sleep. */
    int waited_ms = 0;
    for (uint32_t number = 0; number < hd_thread_count(); number++) {
        const hd_thread *thread = other_running(number);
        uintptr_t pc, sp = 0;
        while (thread && hd_os_thread_position(thread->tid, &pc, &sp) == HD_TASK_RUNNABLE &&
               waited_ms++ < PATIENCE_MS)
            hd_os_sleep(HD_MILLISECOND);
        if (sp)
            skip_below(thread, sp - RED_ZONE_BYTES);
    }
    for (uint32_t i = 0; i < HD_MIN(endings, ENDED_MAX); i++) {
        hd_stack_bounds stack = ended[i].stack;
        if (!stack_is_in_use(stack.high) && hd_peek_equals(stack.high, ended[i].proof))
            gaps[gap_count++] = (hd_address_range){stack.low, stack.high};
    }
}

static void visit_between_blocks(hd_address_range range)
{
    hd_frozen_block found;
    while (range.start < range.end) {
        bool any = hd_frozen_around(range.start, &found) || hd_frozen_first_in(range, &found);
        uintptr_t stop = any ? found.block.start : range.end;
        if (stop > range.start)
            visitor((hd_address_range){range.start, stop});
        range.start = any ? found.block.start + HD_MAX(found.block.size, 1) : range.end;
    }
}

/* What lies between the blocks of a heap is freed memory and the allocator's own records. */
static bool is_heap(const hd_mapping *mapping)
{
    if (hd_heap_is_partial)
        return false;
    return mapping->is_break ||
           (mapping->is_unreserved &&
            (!hd_next.is_libc || mapping->range.start % LIBC_ARENA_BYTES == 0));
}

static void visit_mapping(const hd_mapping *mapping)
{
    if (mapping->is_heddles || is_heap(mapping))
        return;
    for (hd_address_range rest = mapping->range; rest.start < rest.end;) {
        hd_address_range first = {rest.end, rest.end};
        for (uint32_t i = 0; i < gap_count; i++) {
            bool applies = i < lasting_gaps || gaps[i].end <= rest.end;
            if (applies && gaps[i].end > rest.start && gaps[i].start < first.start)
                first = gaps[i];
        }
        visit_between_blocks((hd_address_range){rest.start, first.start});
        rest.start = first.end;
    }
}

static void note_swap(const hd_mapping *mapping)
{
    hd_roots_saw_swap |= mapping->is_swapped;
}

bool hd_roots_each(uintptr_t caller, void (*visit)(hd_address_range range))
{
    visitor = visit;
    gap_count = lasting_gaps;
    skip_dead_stacks(caller);
    if (!hd_mappings_each(note_swap) || !hd_mappings_each(visit_mapping))
        return false;
    for (uint32_t number = 0; number < hd_thread_count(); number++) {
        const hd_thread *thread = other_running(number);
        uintptr_t argument = thread ? (uintptr_t)&thread->start_argument : 0;
        if (thread)
            visit((hd_address_range){argument, argument + sizeof(void *)});
    }
    return true;
}
