/* The common case of a walk: cached rules, one stack, and much in common with the last walk. */
#include "core/unwind/walker.h"

#include "core/os/memory.h"
#include "core/unwind/walk.h"

#include <string.h>

/* The extra frames put the start of the walker in the middle of a page, with the first frames. */
#define EXTRA_FRAMES 48

/* Wrong unwind data at the first frame derails a walk within this many. */
#define DERAILED_WITHIN 4

#define SAVED_DEPTH_MAX (HD_RULE_FIELD_MAX * sizeof(uintptr_t))

static _Atomic uint64_t ration_bytes = UINT64_MAX, taken_bytes;

static size_t mapping_size(uint32_t capacity)
{
    return (capacity + EXTRA_FRAMES) * sizeof(hd_stack_frame) + sizeof(hd_walker);
}

void hd_walkers_ration(uint64_t bytes)
{
    ration_bytes = bytes;
}

hd_walker *hd_walker_create(void)
{
    bool is_rationed = taken_bytes + mapping_size(HD_WALK_DEPTH_MAX) > ration_bytes;
    uint32_t capacity = is_rationed ? HD_RATIONED_DEPTH : HD_WALK_DEPTH_MAX;
    hd_stack_frame *frames = hd_os_map(mapping_size(capacity));
    if (!frames)
        return NULL;
    taken_bytes += mapping_size(capacity);
    hd_walker *walker = (hd_walker *)(frames + capacity + EXTRA_FRAMES);
    walker->frames = frames;
    walker->capacity = capacity;
    return walker;
}

void hd_walker_destroy(hd_walker *walker)
{
    if (!walker)
        return;
    taken_bytes -= mapping_size(walker->capacity);
    hd_os_unmap(walker->frames, mapping_size(walker->capacity));
}

/* Steps by a rule of the first three kinds, reading directly. Fails, changing nothing, unless the
 * step leads up the stack and all that it reads lies in [low, high]. */
static inline bool step_quickly(hd_rule rule, uintptr_t low, uintptr_t high, uintptr_t *sp,
                                uintptr_t *fp)
{
    uintptr_t cfa = *sp + hd_rule_offset(rule), saves = cfa;
    if (HD_UNLIKELY(hd_rule_kind_of(rule) != HD_RULE_SP)) {
        saves = cfa = *fp + hd_rule_offset(rule);
        if (hd_rule_kind_of(rule) != HD_RULE_FP) {
            saves = *fp + HD_FRAME_POINTER_DEPTH;
            if (hd_rule_kind_of(rule) != HD_RULE_REALIGNED || cfa < low || cfa > high ||
                saves > high)
                return false;
            cfa = hd_stack_word(cfa);
        }
        if (cfa <= *sp || cfa - *sp < hd_rule_return_depth(rule) || saves < *sp)
            return false;
    }
    uintptr_t fp_depth = hd_rule_saved_depth(rule, 0);
    if (HD_UNLIKELY(cfa > high || saves - fp_depth < low))
        return false;
    uintptr_t saved_fp = hd_stack_word(saves - fp_depth);
    *fp = fp_depth ? saved_fp : *fp;
    *sp = cfa;
    return true;
}

/* The frame pointer on entering `frame`, given `fp` on leaving `known`, with only frames of
 * HD_RULE_SP between them. */
static uintptr_t fp_at(const hd_stack_frame *frame, const hd_stack_frame *known, uintptr_t fp)
{
    while (++frame < known) {
        uintptr_t depth = hd_rule_saved_depth(frame->rule, 0);
        if (depth)
            return hd_stack_word(frame->cfa - depth);
    }
    return fp;
}

/* `joint` is a frame of the previous walk that this walk has just left too, with `fp`. Reads every
 * word on which the steps from there to the root depended, and returns the frame at which they
 * now go another way, or the root. No load waits for another, as they do in a walk. */
HD_NOINLINE static const hd_stack_frame *recheck(const hd_walker *walker,
                                                 const hd_stack_frame *joint, uintptr_t fp)
{
    const hd_stack_frame *root = walker->frames, *known = joint, *frame = joint;
    uintptr_t low = walker->stack.window.start, high = walker->stack.window.end - sizeof fp;
    if (root[1].cfa > high || joint->cfa - low < SAVED_DEPTH_MAX)
        return joint;
    for (; frame > root; frame--) {
        uintptr_t slot = frame->cfa - hd_rule_return_depth(frame->rule);
        if (hd_stack_return_address(slot) != frame[-1].address + 1)
            break;
        hd_rule_kind kind = hd_rule_kind_of(frame[-1].rule);
        if (HD_UNLIKELY(kind != HD_RULE_SP) && kind != HD_RULE_ROOT) {
            uintptr_t sp = frame->cfa;
            fp = fp_at(frame - 1, known, fp);
            known = frame - 1;
            if (!step_quickly(known->rule, low, high, &sp, &fp) || sp != known->cfa)
                break;
        }
    }
    return frame;
}

/* Has the walk, in leaving the frame of `address`, met the previous one for good? */
HD_NOINLINE static bool joins(hd_walker *walker, uintptr_t address, uintptr_t cfa, uintptr_t fp)
{
    const hd_stack_frame *frames = walker->frames;
    uint32_t count = walker->reusable;
    while (count > 1 && frames[count - 1].cfa < cfa)
        count--;
    if (count > 1 && frames[count - 1].cfa == cfa && frames[count - 1].address == address) {
        const hd_stack_frame *parting = recheck(walker, &frames[count - 1], fp);
        if (parting == frames) {
            walker->reused = count;
            return true;
        }
        count = (uint32_t)(parting - frames);
    }
    /* A try costs as much as several steps, so ever more frames are passed before the next. */
    walker->reusable = count - HD_MIN(count, walker->stride);
    walker->stride = 2 * HD_MIN(count, walker->stride) + 2;
    return false;
}

/* The CFA below which this walk cannot meet the previous one. */
static uintptr_t next_meeting(const hd_walker *walker)
{
    return walker->reusable > 1 ? walker->frames[walker->reusable - 1].cfa : UINTPTR_MAX;
}

/* The innermost loop: frames of HD_RULE_SP whose CFA is below `high`. It is apart from the rest so
 * that all it needs stays in registers. */
HD_NOINLINE static void run_plain(hd_walker *walker, const hd_stack_frame *end, uintptr_t high)
{
    hd_walk_position *at = &walker->at;
    const hd_rule_cache cache = walker->cache;
    hd_stack_frame *frame = hd_walk_frame(walker, at->count);
    uintptr_t pc = at->address + 1, sp = at->sp;
    const uintptr_t *fp = &at->fp;
    hd_rule rule;
    while (frame > end && hd_rule_cache_get(&cache, pc - 1, &rule)) {
        uintptr_t words = hd_rule_offset_words(rule), cfa = sp + words * sizeof sp;
        uintptr_t fp_depth = hd_rule_saved_depth(rule, 0);
        if (hd_rule_kind_of(rule) != HD_RULE_SP || cfa >= high)
            break;
        HD_OPAQUE(words);
        *frame-- = (hd_stack_frame){pc - 1, cfa, hd_rule_frame(rule, pc - 1), rule};
        pc = hd_stack_return_address(sp + words * sizeof sp - hd_rule_return_depth(rule));
        fp = fp_depth ? (const uintptr_t *)(cfa - fp_depth) : fp;
        sp = cfa;
    }
    at->count = (uint32_t)(hd_walk_frame(walker, 0) - frame);
    at->address = pc - 1;
    at->sp = sp;
    at->fp = hd_stack_word((uintptr_t)fp);
}

/* Returns when it has joined the previous walk, found `limit` frames, or met anything unusual. */
static void run_quickly(hd_walker *walker, uint32_t limit)
{
    hd_walk_position *at = &walker->at;
    if (!hd_address_range_holds(walker->stack.window, at->sp, sizeof at->sp))
        return;
    uintptr_t low = walker->stack.window.start, high = walker->stack.window.end - sizeof at->sp;
    for (hd_rule rule = HD_RULE_SP;;) {
        if (hd_rule_kind_of(rule) == HD_RULE_SP && at->sp - low >= SAVED_DEPTH_MAX)
            run_plain(walker, hd_walk_frame(walker, limit), HD_MIN(high, next_meeting(walker)));
        uintptr_t address = at->address;
        if (at->count >= limit || !hd_rule_cache_get(&walker->cache, address, &rule) ||
            !step_quickly(rule, low, high, &at->sp, &at->fp) ||
            (at->sp >= next_meeting(walker) && joins(walker, address, at->sp, at->fp)))
            return;
        *hd_walk_frame(walker, at->count++) =
            (hd_stack_frame){address, at->sp, hd_rule_frame(rule, address), rule};
        at->address = hd_stack_return_address(at->sp - hd_rule_return_depth(rule)) - 1;
    }
}

hd_walk_status hd_walk_advance(hd_walker *walker)
{
    hd_walk_position *at = &walker->at;
    for (;;) {
        run_quickly(walker, HD_MIN(walker->limit, walker->capacity - walker->depth));
        if (walker->reused)
            return HD_WALK_AT_ROOT;
        if (at->count >= walker->limit)
            return HD_WALK_AT_LIMIT;
        if (at->count >= walker->capacity - walker->depth) /* no room for both walks */
            walker->depth = walker->reusable = 0;
        bool is_current = at->registers_count == at->count;
        uintptr_t pc = is_current ? hd_registers_pc(&at->registers) : at->address + 1;
        if (!is_current && pc < HD_PEEK_PAGE)
            return HD_WALK_LOST;
        hd_walk_status status = hd_walk_step(walker, hd_walk_rule(walker, at->address, pc));
        if (status != HD_WALK_GOES_ON)
            return status;
    }
}

static void prepare(hd_walker *walker, const hd_registers *registers, hd_stack_bounds bounds)
{
    if (HD_UNLIKELY(hd_modules_unloading > 0))
        hd_modules_drop_unloaded();
    uint64_t generation = hd_modules_generation;
    if (generation != walker->generation)
        walker->reusable = 0;
    walker->generation = generation;
    walker->cache = hd_rule_cache_open(generation);
    walker->reused = walker->stride = 0;
    walker->refreshed = false;

    walker->bounds = bounds;
    hd_address_range home = hd_walk_home(bounds, hd_registers_sp(registers));
    /* Only a thread that stands still can have shown us its frame pointer. */
    bool steady = registers->known & HD_REGISTER_BIT(HD_REGISTER_FP);
    walker->stack = (hd_stack){.home = home, .window = home, .steady = steady};
    hd_walk_begin(&walker->at, registers);
}

static bool same_frame(const hd_stack_frame *one, const hd_stack_frame *other)
{
    return one->address == other->address && one->cfa == other->cfa && one->frame == other->frame;
}

static hd_walk finish(hd_walker *walker, bool rooted)
{
    const hd_walk_position *at = &walker->at;
    const hd_stack_frame *found = hd_walk_frame(walker, 0) + 1 - at->count;
    uint32_t reused = walker->reused, depth = reused + at->count, unchanged = reused;
    while (unchanged < HD_MIN(depth, walker->depth) &&
           same_frame(&walker->frames[unchanged], &found[unchanged - reused]))
        unchanged++;
    memmove(walker->frames + reused, found, at->count * sizeof *found);
    walker->depth = depth;
    walker->reusable = rooted ? depth - HD_MIN(at->unproven, depth) : 0;
    return (hd_walk){.frames = walker->frames,
                     .depth = depth,
                     .unchanged = unchanged,
                     .complete = rooted && !at->guessed,
                     .rooted = rooted};
}

hd_walk hd_walker_walk_innermost(hd_walker *walker, const hd_registers *registers,
                                 hd_stack_bounds stack, uint32_t limit)
{
    prepare(walker, registers, stack);
    walker->limit = HD_MIN(limit, walker->capacity);
    if (limit < HD_WALK_DEPTH_MAX)
        walker->reusable = 0;
    hd_walk_status status = hd_walk_advance(walker);
    if (status == HD_WALK_LOST && walker->at.count <= DERAILED_WITHIN)
        status = hd_walk_retry_by_code(walker, registers);
    if (HD_HAS_LINK_REGISTER && status == HD_WALK_NEEDS_LINK)
        status = hd_walk_recover_link(walker);
    if (status == HD_WALK_NEEDS_FP)
        status = hd_walk_recover_fp(walker);
    return finish(walker, status == HD_WALK_AT_ROOT);
}

hd_walk hd_walker_walk(hd_walker *walker, const hd_registers *registers, hd_stack_bounds stack)
{
    return hd_walker_walk_innermost(walker, registers, stack, HD_WALK_DEPTH_MAX);
}
