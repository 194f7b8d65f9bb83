/* How to step out of a frame at one address, in one word. Signal-safe.
 * From the low end: the kind, a slot number for each preserved register, where the return address
 * is if the processor leaves that open, the module, an offset. */
#pragma once

#include "core/os/code.h"
#include "core/unwind/cfi.h"
#include "core/unwind/module_table.h"

typedef uint64_t hd_rule;

typedef enum {
    HD_RULE_SP,        /* the CFA is the stack pointer plus the offset */
    HD_RULE_FP,        /* the CFA is the frame pointer plus the offset */
    HD_RULE_REALIGNED, /* the CFA is stored at the frame pointer plus the offset */
    HD_RULE_LEAF,      /* as HD_RULE_SP, but the return address is in the link register */
    HD_RULE_ROOT,      /* the thread's first frame */
    HD_RULE_FULL,      /* the unwind data must be evaluated each time */
    HD_RULE_SIGNAL,    /* a signal frame that has no unwind data */
    HD_RULE_CLONE,     /* the root in a new thread, and as HD_RULE_SP in its parent */
    HD_RULE_READ_SP,   /* no unwind data; as HD_RULE_SP, going by the code */
    HD_RULE_READ_FP,   /* likewise, as HD_RULE_FP */
    HD_RULE_NONE,
} hd_rule_kind;

enum {
    HD_RULE_FIELD_BITS = 4, /* of the kind, and of each slot number */
    HD_RULE_FIELD_MAX = (1 << HD_RULE_FIELD_BITS) - 1,
    HD_RULE_RETURN_SHIFT = HD_RULE_FIELD_BITS * (1 + HD_PRESERVED_COUNT),
    HD_RULE_RETURN_BITS = HD_HAS_LINK_REGISTER ? 20 : 0,
    HD_RULE_MODULE_SHIFT = HD_RULE_RETURN_SHIFT + HD_RULE_RETURN_BITS,
    HD_RULE_OFFSET_SHIFT = HD_RULE_MODULE_SHIFT + HD_MODULE_INDEX_BITS,
};

static inline hd_rule_kind hd_rule_kind_of(hd_rule rule)
{
    return (hd_rule_kind)(rule & HD_RULE_FIELD_MAX);
}

static inline uintptr_t hd_rule_offset_words(hd_rule rule)
{
    return (uintptr_t)((int64_t)rule >> HD_RULE_OFFSET_SHIFT);
}

static inline uintptr_t hd_rule_offset(hd_rule rule)
{
    return hd_rule_offset_words(rule) * sizeof(uintptr_t);
}

/* How far below the CFA the return address is, or 0 if it is in the link register. */
static inline uintptr_t hd_rule_return_depth(hd_rule rule)
{
    uintptr_t words = rule >> HD_RULE_RETURN_SHIFT & ((1U << HD_RULE_RETURN_BITS) - 1);
    return HD_RETURN_ADDRESS_DEPTH + words * sizeof(uintptr_t);
}

/* Slots are numbered downwards from the return address, which is in the first. */
static inline uintptr_t hd_rule_slot_depth(hd_rule rule, uintptr_t slot)
{
    return hd_rule_return_depth(rule) + (slot - 1) * sizeof(uintptr_t);
}

/* How far below the CFA a preserved register is saved, or 0 if it is not. In a realigned frame,
 * how far below where a frame pointer would put the CFA. */
static inline uintptr_t hd_rule_saved_depth(hd_rule rule, unsigned index)
{
    uintptr_t slot = rule >> HD_RULE_FIELD_BITS * (1 + index) & HD_RULE_FIELD_MAX;
    return HD_HAS_LINK_REGISTER && slot == 0 ? 0 : hd_rule_slot_depth(rule, slot);
}

static inline hd_rule hd_rule_in_module(hd_rule rule, hd_module_index module)
{
    return rule | (hd_rule)module << HD_RULE_MODULE_SHIFT;
}

static inline hd_module_index hd_rule_module(hd_rule rule)
{
    return rule >> HD_RULE_MODULE_SHIFT & ((1U << HD_MODULE_INDEX_BITS) - 1);
}

static inline hd_frame hd_rule_frame(hd_rule rule, uintptr_t address)
{
    return hd_module_frame_base[hd_rule_module(rule)] + address;
}

/* From the unwind data, or for want of any from the code. `pc` is the next instruction to run:
 * `address` itself, or in a caller one more. `cfi` is scratch. */
hd_rule hd_rule_derive(hd_cfi *cfi, const hd_loaded_image *image, uintptr_t address, uintptr_t pc);

/* The system's folder defines this: by unwind data of another kind than DWARF's, or HD_RULE_NONE.
 */
hd_rule hd_rule_from_system(hd_cfi *cfi, const hd_loaded_image *image, uintptr_t address,
                            uintptr_t pc);

/* For a layout that is certain. HD_RULE_NONE if it does not fit a word. */
hd_rule hd_rule_from_layout(const hd_frame_layout *layout);

/* From the code alone: HD_RULE_SP, HD_RULE_FP, HD_RULE_LEAF or HD_RULE_NONE. */
hd_rule hd_rule_from_code(const hd_loaded_image *image, uintptr_t pc);

/* What a function that keeps a frame pointer does. */
hd_rule hd_rule_of_frame_pointer(void);

/* That of a function's first instruction. */
static inline hd_rule hd_rule_of_entry(void)
{
    return (HD_HAS_LINK_REGISTER ? HD_RULE_LEAF : HD_RULE_SP) |
           (hd_rule)(HD_RETURN_ADDRESS_DEPTH / sizeof(uintptr_t)) << HD_RULE_OFFSET_SHIFT;
}

static inline bool hd_rule_is_entry(hd_rule rule)
{
    return hd_rule_kind_of(rule) == hd_rule_kind_of(hd_rule_of_entry()) &&
           hd_rule_offset(rule) == HD_RETURN_ADDRESS_DEPTH;
}
