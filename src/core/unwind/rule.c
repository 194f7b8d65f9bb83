#include "core/unwind/rule.h"

#include "core/unwind/expression.h"

#define WORD ((int64_t)sizeof(uintptr_t))

static bool put_offset(hd_rule *rule, int64_t offset)
{
    hd_rule field = (hd_rule)(offset / WORD) << HD_RULE_OFFSET_SHIFT;
    *rule |= field;
    return hd_rule_offset(field) == (uintptr_t)offset;
}

/* After the kind and the offset. Quick steps rely on the return address being inside the frame. */
static bool put_return_depth(hd_rule *rule, int64_t depth)
{
    if (!HD_HAS_LINK_REGISTER)
        return depth == HD_RETURN_ADDRESS_DEPTH;
    hd_rule_kind kind = hd_rule_kind_of(*rule);
    if (depth == 0 && kind == HD_RULE_SP)
        *rule += HD_RULE_LEAF - HD_RULE_SP;
    if (depth == 0)
        return kind != HD_RULE_FP && kind != HD_RULE_REALIGNED;
    *rule |= (hd_rule)(depth / WORD & ((1 << HD_RULE_RETURN_BITS) - 1)) << HD_RULE_RETURN_SHIFT;
    return hd_rule_return_depth(*rule) == (uintptr_t)depth &&
           (kind != HD_RULE_SP || depth <= (int64_t)hd_rule_offset(*rule));
}

/* After the return address. */
static bool put_saved_depth(hd_rule *rule, unsigned index, int64_t depth)
{
    int64_t slot = (depth - (int64_t)hd_rule_slot_depth(*rule, 0)) / WORD;
    if (depth <= 0 || depth % WORD != 0 || slot <= 0 || slot > HD_RULE_FIELD_MAX)
        return false;
    *rule |= (hd_rule)slot << HD_RULE_FIELD_BITS * (1 + index);
    return true;
}

static bool reduce_cfa(const hd_cfi *cfi, hd_rule *rule)
{
    hd_cfi_place cfa = cfi->row.cfa;
    int64_t offset = cfi->row.cfa_offset;
    if (cfa.how == HD_CFI_IN_REGISTER && cfa.value == HD_REGISTER_SP &&
        offset >= HD_RETURN_ADDRESS_DEPTH)
        *rule = HD_RULE_SP;
    else if (cfa.how == HD_CFI_IN_REGISTER && cfa.value == HD_REGISTER_FP)
        *rule = HD_RULE_FP;
    else if (cfa.how == HD_CFI_IS_EXPRESSION &&
             hd_expression_is_fp_offset(hd_cfi_expression(cfi, cfa), true, &offset))
        *rule = HD_RULE_REALIGNED;
    else
        return false;
    return put_offset(rule, offset);
}

static bool reduce_register(const hd_cfi *cfi, unsigned index, hd_rule *rule)
{
    hd_cfi_place place = cfi->row.registers[hd_preserved_register(index)];
    if (place.how == HD_CFI_UNCHANGED)
        return true;
    if (hd_rule_kind_of(*rule) != HD_RULE_REALIGNED)
        return place.how == HD_CFI_AT_OFFSET && put_saved_depth(rule, index, -(int64_t)place.value);
    int64_t offset;
    return place.how == HD_CFI_AT_EXPRESSION &&
           hd_expression_is_fp_offset(hd_cfi_expression(cfi, place), false, &offset) &&
           offset == (int32_t)offset &&
           put_saved_depth(rule, index, HD_FRAME_POINTER_DEPTH - offset);
}

static hd_rule reduce(const hd_cfi *cfi)
{
    hd_cfi_place return_address = cfi->row.registers[cfi->fde.return_column];
    if (return_address.how == HD_CFI_UNDEFINED)
        return HD_RULE_ROOT;
    hd_rule rule;
    bool is_linked =
        return_address.how == HD_CFI_UNCHANGED && cfi->fde.return_column == HD_LINK_REGISTER;
    bool is_saved = return_address.how == HD_CFI_AT_OFFSET && return_address.value < 0;
    if (cfi->fde.is_signal_frame || !(is_linked || is_saved) ||
        cfi->row.registers[HD_REGISTER_SP].how != HD_CFI_UNCHANGED || !reduce_cfa(cfi, &rule) ||
        !put_return_depth(&rule, is_saved ? -(int64_t)return_address.value : 0))
        return HD_RULE_FULL;
    for (unsigned index = 0; index < HD_PRESERVED_COUNT; index++) {
        if (!reduce_register(cfi, index, &rule))
            return HD_RULE_FULL;
    }
    return rule;
}

static hd_rule from_layout(const hd_frame_layout *layout, hd_rule_kind if_sp, hd_rule_kind if_fp)
{
    hd_rule rule = layout->from_fp ? if_fp : if_sp;
    if (!put_offset(&rule, layout->cfa_offset) || !put_return_depth(&rule, layout->return_depth))
        return HD_RULE_NONE;
    for (unsigned index = 0; index < HD_PRESERVED_COUNT; index++)
        put_saved_depth(&rule, index, layout->saved_depth[index]);
    return rule;
}

hd_rule hd_rule_from_layout(const hd_frame_layout *layout)
{
    return from_layout(layout, HD_RULE_SP, HD_RULE_FP);
}

hd_rule hd_rule_from_code(const hd_loaded_image *image, uintptr_t pc)
{
    hd_frame_layout layout;
    if (!hd_code_layout(hd_loaded_image_code(image, pc), pc, &layout))
        return HD_RULE_NONE;
    return hd_rule_from_layout(&layout);
}

hd_rule hd_rule_of_frame_pointer(void)
{
    static const hd_frame_layout layout = {.from_fp = true,
                                           .cfa_offset = HD_FRAME_POINTER_DEPTH,
                                           .return_depth = HD_FRAME_POINTER_DEPTH - WORD,
                                           .saved_depth = {HD_FRAME_POINTER_DEPTH}};
    return from_layout(&layout, HD_RULE_READ_SP, HD_RULE_READ_FP);
}

/* For an instruction that was interrupted. Older compilers and much assembly leave the epilogue out
 * of their unwind data, and clang before 15 describes an aarch64 prologue only once it is over. */
static hd_rule correct(hd_rule rule, const hd_loaded_image *image, uintptr_t pc)
{
    hd_address_range code = hd_loaded_image_code(image, pc);
    if (hd_rule_kind_of(rule) == HD_RULE_LEAF && hd_code_is_thread_creation(code, pc))
        return rule + HD_RULE_CLONE - HD_RULE_LEAF;
    if (hd_rule_kind_of(rule) >= HD_RULE_ROOT ||
        !(hd_code_is_epilogue(code, pc) ||
          (hd_rule_is_entry(rule) && hd_code_is_prologue(code, pc))))
        return rule;
    hd_rule read = hd_rule_from_code(image, pc);
    return hd_rule_kind_of(read) == HD_RULE_NONE ? rule : read;
}

hd_rule hd_rule_derive(hd_cfi *cfi, const hd_loaded_image *image, uintptr_t address, uintptr_t pc)
{
    hd_rule rule = hd_rule_from_system(cfi, image, address, pc);
    if (rule != HD_RULE_NONE)
        return rule;
    if (hd_fde_find(&cfi->fde, image, address) && hd_cfi_run(cfi, address)) {
        rule = reduce(cfi);
        return pc == address ? correct(rule, image, pc) : rule;
    }
    if (image->entry && address - image->entry < HD_ENTRY_CODE_SIZE &&
        !hd_fde_find(&cfi->fde, image, image->entry))
        return HD_RULE_ROOT;

    /* A return address that no call left, as at the base of a coroutine, leads nowhere. */
    hd_address_range code = hd_loaded_image_code(image, address);
    hd_frame_layout layout;
    if ((pc != address && hd_code_call_before(code, pc).kind == HD_TARGET_NONE) ||
        !hd_code_layout(code, pc, &layout))
        return HD_RULE_NONE;
    if (hd_code_is_thread_creation(code, pc))
        return from_layout(&layout, HD_RULE_CLONE, HD_RULE_NONE);
    /* The toolchain's stubs are so plain that their code is as good as unwind data. */
    if (layout.is_linkage || hd_loaded_image_in_toolchain_stub(image, address))
        return hd_rule_from_layout(&layout);
    return from_layout(&layout, HD_RULE_READ_SP, HD_RULE_READ_FP);
}
