/* Signal-safe. */
#include "core/base/hash.h"
#include "inject/annotations/regions.h"
#include "inject/runtime/process.h"
#include "inject/runtime/service.h"
#include "inject/sample/path.h"

#define NESTING_MAX 64
/* A region may be begun by a helper or a constructor that returns before it ends. So a few of the
 * calls around its beginning are kept, and it hangs below the innermost one still running. */
#define ANCHORS 4
#define OWN_FRAMES 2

/* One call: its place on the stack, where it will return to, and where it was at the beginning. */
typedef struct {
    uintptr_t cfa, return_address;
    hd_frame frame;
} anchor;

typedef struct {
    hd_text_id name;
    anchor anchors[ANCHORS];
} region;

typedef struct {
    _Atomic uint32_t depth; /* may pass NESTING_MAX; deeper regions are only counted */
    region open[NESTING_MAX];
} region_stack;

static hd_storage_key key = {.size = sizeof(region_stack)};

static void find_anchors(hd_thread *self, anchor *anchors)
{
    hd_walk walk;
    if (!hd_thread_walk(self, ANCHORS + OWN_FRAMES + 1, &walk))
        return;
    for (uint32_t inner = walk.depth, found = 0; inner > 1 && found < ANCHORS; inner--) {
        const hd_stack_frame *frame = &walk.frames[inner - 1];
        if (!hd_frame_is_own(frame->frame))
            anchors[found++] = (anchor){frame->cfa, frame[-1].address, frame->frame};
    }
    hd_thread_return_tracer(self);
}

void hd_region_begin(hd_thread *self, const char *name)
{
    region_stack *stack = hd_thread_storage(self, &key);
    if (!stack)
        return;
    uint32_t depth = stack->depth;
    if (depth < NESTING_MAX) {
        region *begun = &stack->open[depth];
        *begun = (region){.name = hd_process_label(name ? name : "")};
        find_anchors(self, begun->anchors);
    } else if (depth == NESTING_MAX) {
        HD_NOTICE("a thread had over 64 regions open, and the inner ones are not shown.\n"
                  "See that each heddle_region_begin has its heddle_region_end.");
    }
    atomic_store_explicit(&stack->depth, depth + 1, memory_order_release);
}

void hd_region_end(hd_thread *self)
{
    region_stack *stack = hd_thread_storage_if_any(self, &key);
    if (stack && stack->depth > 0)
        atomic_store_explicit(&stack->depth, stack->depth - 1, memory_order_release);
}

uint64_t hd_regions_digest(hd_thread *self)
{
    const region_stack *stack = hd_thread_storage_if_any(self, &key);
    uint64_t digest = 0;
    for (uint32_t i = 0; stack && i < HD_MIN(stack->depth, NESTING_MAX); i++) {
        const region *open = &stack->open[i];
        digest = hd_hash_pair(digest + open->name, open->anchors[0].frame ^ open->anchors[0].cfa);
    }
    return digest;
}

/* The call that the region hangs below, or NULL. */
static const anchor *anchor_in(const hd_walk *walk, const region *open)
{
    for (uint32_t inner = walk->depth; inner > 1; inner--) {
        const hd_stack_frame *frame = &walk->frames[inner - 1];
        for (const anchor *call = open->anchors; call < open->anchors + ANCHORS; call++) {
            if (call->cfa == frame->cfa && call->return_address == frame[-1].address)
                return call;
        }
    }
    return NULL;
}

static void insert_regions(hd_sample *sample)
{
    const region_stack *stack = hd_thread_storage_if_any(sample->thread, &key);
    uint32_t count = stack ? HD_MIN(stack->depth, NESTING_MAX) : 0, place = 0;
    for (const region *open = count ? stack->open : NULL; count > 0; count--, open++) {
        const anchor *call = anchor_in(&sample->walk, open);
        hd_node_id begun_at = HD_NODE_ROOT;
        if (call) {
            hd_process_describe_module(call->frame);
            begun_at = hd_tree_child(hd_process_tree(), HD_NODE_ROOT, call->frame) & ~HD_NODE_OTHER;
        }
        for (uint32_t index = place; call && index < sample->depth; index++) {
            if (sample->frames[index].cfa == call->cfa) {
                place = index + 1;
                break;
            }
        }
        hd_stack_frame *inserted = hd_sample_splice(sample, place++, 0, 1);
        if (!inserted)
            return;
        *inserted =
            (hd_stack_frame){.cfa = call ? call->cfa : 0,
                             .frame = hd_frame_of_kind(HD_FRAME_REGION, open->name, begun_at)};
    }
}

static void close_all(hd_thread *self)
{
    region_stack *stack = hd_thread_storage_if_any(self, &key);
    if (stack)
        stack->depth = 0;
}

const hd_service hd_service_regions = {.thread_end = close_all, .shape = insert_regions};
