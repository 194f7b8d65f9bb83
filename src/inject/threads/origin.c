/* Signal-safe. */
#include "inject/threads/origin.h"

#include "inject/runtime/process.h"
#include "inject/threads/activity.h"

#define FRAMES_EACH 11
/* Work made deeper than this shares its maker's origin, or a chain of tasks would grow for ever. */
#define CHAIN_MAX 1024
#define BATCH 32
#define SHORT_WALK_MAX 48

/* An origin is a record's address, or with this bit a node id and the epoch of its tree. */
#define IS_NODE 1U

typedef struct {
    _Atomic uint32_t references;
    _Atomic hd_node_id node; /* HD_NODE_ROOT until it is sampled */
    heddle_origin parent;
    uint16_t epoch, chain;
    uint32_t count;
    hd_frame frames[FRAMES_EACH];
} record;
_Static_assert(sizeof(record) + HD_POOL_HEADER_BYTES == 128, "a record fills its block");

static uint16_t epoch;

void hd_origins_forget(void)
{
    epoch++;
}

static record *record_of(heddle_origin origin)
{
    return origin & IS_NODE ? NULL : (record *)(uintptr_t)origin;
}

static heddle_origin origin_of_node(hd_node_id node)
{
    return (uint64_t)node << 32 | (uint64_t)epoch << 1 | IS_NODE;
}

heddle_origin hd_origin_retain(heddle_origin origin)
{
    if (record_of(origin))
        atomic_fetch_add_explicit(&record_of(origin)->references, 1, memory_order_relaxed);
    return origin;
}

void hd_origin_release(heddle_origin origin)
{
    for (record *last; (last = record_of(origin)) && --last->references == 0;) {
        origin = last->parent;
        hd_pool_give_as(hd_own_blocks(), last);
    }
}

/* Takes over one reference to `parent`. */
static heddle_origin extend(hd_activity *self, heddle_origin parent, const hd_sample *sample)
{
    for (uint32_t done = 0; done < sample->depth; done += FRAMES_EACH) {
        uint16_t chain = record_of(parent) ? record_of(parent)->chain + 1 : 0;
        record *made = chain < CHAIN_MAX ? hd_pool_take_as(&self->blocks, sizeof *made) : NULL;
        if (!made)
            break;
        atomic_init(&made->references, 1);
        atomic_init(&made->node, HD_NODE_ROOT);
        made->parent = parent;
        made->epoch = epoch;
        made->chain = chain;
        made->count = HD_MIN(sample->depth - done, FRAMES_EACH);
        for (uint32_t i = 0; i < made->count; i++)
            made->frames[i] = sample->frames[done + i].frame;
        parent = (uintptr_t)made;
    }
    return parent;
}

/* How many frames of the walk it takes to reach the innermost task, with some to spare. */
static uint32_t frames_to_task(const hd_activity *self, const hd_walk *walk)
{
    uint32_t count = 0;
    uintptr_t anchor = self->depth > 0 ? self->scopes[self->depth - 1].anchor : UINTPTR_MAX;
    while (count < walk->depth && walk->frames[walk->depth - 1 - count].cfa <= anchor)
        count++;
    return count < walk->depth ? count + 2 : UINT32_MAX;
}

heddle_origin hd_origin_here(void)
{
    hd_thread *thread = hd_thread_self;
    hd_activity *self = hd_activity_self;
    hd_tracer *tracer = thread && self ? hd_thread_borrow_tracer(thread) : NULL;
    if (!tracer)
        return 0;
    hd_registers registers;
    hd_registers_here(&registers);
    hd_sample sample;
    heddle_origin parent = 0, origin = 0;
    uint32_t limit = self->depth > 0 ? self->frames_to_task : 0;
    bool shaped = limit > 0 && limit <= SHORT_WALK_MAX &&
                  hd_tracer_shape_own(tracer, thread, &registers, limit, &parent, &sample) &&
                  parent;
    if (!shaped) {
        shaped = hd_tracer_shape_own(tracer, thread, &registers, UINT32_MAX, &parent, &sample);
        self->frames_to_task = shaped && parent ? frames_to_task(self, &sample.walk) : 0;
        if (shaped && !parent && !sample.root && !sample.walk.rooted)
            sample.root = hd_path_marker(HD_NODE_ROOT, HD_MARKER_INCOMPLETE);
    }
    if (shaped)
        origin =
            extend(self, parent ? hd_origin_retain(parent) : origin_of_node(sample.root), &sample);
    hd_thread_return_tracer(thread);
    return origin;
}

heddle_origin hd_origin_here_for_good(void)
{
    heddle_origin counted = hd_origin_here();
    heddle_origin lasting = counted ? origin_of_node(hd_origin_node(counted, true)) : 0;
    hd_origin_release(counted);
    return lasting;
}

/* False if the origin is not in the tree yet. */
static bool find_node(heddle_origin origin, hd_node_id *node)
{
    const record *known = record_of(origin);
    *node = HD_NODE_ROOT;
    if (!known && (uint16_t)(origin >> 1) == epoch)
        *node = (hd_node_id)(origin >> 32);
    else if (known && known->epoch == epoch)
        return (*node = known->node) != HD_NODE_ROOT;
    return true;
}

static hd_node_id add_frames(hd_node_id node, const record *made)
{
    for (uint32_t i = 0; i < made->count && i < FRAMES_EACH; i++) {
        hd_process_describe_module(made->frames[i]);
        node = hd_tree_child(hd_process_tree(), node, made->frames[i]);
    }
    return node;
}

/* Parents come first, and a handler has little stack: so the chain is read in batches. */
hd_node_id hd_origin_node(heddle_origin origin, bool is_held)
{
    hd_node_id node;
    uint32_t missing = 0;
    for (heddle_origin link = origin; !find_node(link, &node) && missing < CHAIN_MAX; missing++)
        link = record_of(link)->parent;
    while (missing > 0) {
        record *batch[BATCH], *link = record_of(origin);
        for (uint32_t i = 0; i < missing; i++, link = record_of(link->parent)) {
            if (!link)
                return HD_NODE_ROOT;
            batch[i % BATCH] = link;
        }
        for (uint32_t left = HD_MIN(missing, BATCH); left > 0; left--) {
            link = batch[--missing % BATCH];
            node = add_frames(node, link);
            if (is_held)
                link->node = node;
        }
    }
    return node;
}
