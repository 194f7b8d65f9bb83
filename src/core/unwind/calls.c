/* Judges whether a word on the stack can be the return address of a given function. A call reaches
 * a function directly, through the PLT, or by tail calls; in any doubt the answer is "possible". */
#include "core/unwind/walk.h"

/* The places that a call may have reached. */
typedef struct {
    hd_code_target targets[HD_WALK_CALLEES_MAX];
    unsigned count;
} reach;

hd_code_target hd_walk_call_before(uintptr_t return_address)
{
    hd_module_hold hold;
    hd_hold_result result = hd_module_hold_take(&hold, return_address - 1, false);
    if (result != HD_HOLD_TAKEN)
        return (hd_code_target){result == HD_HOLD_REFUSED ? HD_TARGET_UNKNOWN : HD_TARGET_NONE, 0};
    hd_code_target target =
        hd_code_call_before(hd_loaded_image_code(hold.image, return_address - 1), return_address);
    hd_module_hold_release(&hold);
    return target;
}

static bool add_target(reach *found, hd_code_target target)
{
    for (unsigned i = 0; i < found->count; i++) {
        if (found->targets[i].address == target.address)
            return true;
    }
    if (found->count == HD_WALK_CALLEES_MAX || target.kind == HD_TARGET_UNKNOWN)
        return false;
    found->targets[found->count++] = target;
    return true;
}

hd_address_range hd_walk_function(hd_walker *walker, const hd_loaded_image *image,
                                  uintptr_t address)
{
    hd_fde *fde = &walker->cfi.fde;
    hd_address_range code = hd_loaded_image_code(image, address);
    if (!hd_fde_find(fde, image, address) || fde->function.start < code.start ||
        fde->function.end > code.end)
        return (hd_address_range){0};
    return fde->function;
}

/* False if the function at `address` may jump to places that its code does not show. */
static bool add_exits(reach *found, hd_walker *walker, const hd_loaded_image *image,
                      uintptr_t address)
{
    hd_code_target target = hd_code_linkage(hd_loaded_image_code(image, address), address);
    if (target.kind != HD_TARGET_NONE)
        return add_target(found, target);
    hd_address_range function = hd_walk_function(walker, image, address);
    if (function.end == 0)
        return false;
    uintptr_t pc = function.start;
    while ((target = hd_code_next_exit(function, &pc)).kind != HD_TARGET_NONE) {
        if (!add_target(found, target))
            return false;
    }
    return true;
}

static bool read_slot(uintptr_t *address, bool *is_constant)
{
    hd_module_hold hold;
    if (hd_module_hold_take(&hold, *address, false) != HD_HOLD_TAKEN)
        return false;
    *is_constant = hd_loaded_image_is_constant(hold.image, *address);
    bool was_read = hd_peek_copy(address, *address, sizeof *address);
    hd_module_hold_release(&hold);
    return was_read;
}

unsigned hd_walk_callees(hd_walker *walker, uintptr_t return_address,
                         uintptr_t callees[HD_WALK_CALLEES_MAX])
{
    reach found = {.count = 0};
    unsigned count = 0;
    add_target(&found, hd_walk_call_before(return_address));
    for (unsigned i = 0; i < found.count; i++) {
        uintptr_t address = found.targets[i].address;
        bool is_constant;
        hd_module_hold hold;
        if ((found.targets[i].kind == HD_TARGET_IN_SLOT && !read_slot(&address, &is_constant)) ||
            hd_module_hold_take(&hold, address, false) != HD_HOLD_TAKEN)
            continue;
        add_exits(&found, walker, hold.image, address);
        hd_module_hold_release(&hold);
        callees[count++] = address;
    }
    return count;
}

static hd_call_match search(hd_walker *walker, hd_code_target call, hd_address_range function)
{
    reach found = {.count = 0};
    if (!add_target(&found, call))
        return HD_CALL_POSSIBLE;
    for (unsigned i = 0; i < found.count; i++) {
        uintptr_t address = found.targets[i].address;
        bool is_constant = true;
        if (found.targets[i].kind == HD_TARGET_IN_SLOT && !read_slot(&address, &is_constant))
            return HD_CALL_POSSIBLE;
        if (hd_address_range_holds(function, address, 1))
            return HD_CALL_CERTAIN;
        hd_module_hold hold;
        if (hd_module_hold_take(&hold, address, false) != HD_HOLD_TAKEN)
            return HD_CALL_POSSIBLE;
        /* Unlike an entry of the GOT, a variable may have changed since the call. */
        bool is_variable = i == 0 && !is_constant;
        bool is_closed = !is_variable && add_exits(&found, walker, hold.image, address);
        hd_module_hold_release(&hold);
        if (!is_closed)
            return HD_CALL_POSSIBLE;
    }
    return HD_CALL_IMPOSSIBLE;
}

hd_call_match hd_walk_match_call(hd_walker *walker, uintptr_t return_address, uintptr_t address)
{
    hd_code_target call = hd_walk_call_before(return_address);
    hd_module_hold hold;
    if (call.kind == HD_TARGET_NONE) {
        hd_rule rule = hd_walk_rule(walker, return_address - 1, return_address);
        bool is_signal_frame =
            hd_rule_kind_of(rule) == HD_RULE_FULL &&
            hd_module_hold_take(&hold, return_address - 1, false) == HD_HOLD_TAKEN;
        if (is_signal_frame) {
            is_signal_frame = hd_fde_find(&walker->cfi.fde, hold.image, return_address - 1) &&
                              walker->cfi.fde.is_signal_frame;
            hd_module_hold_release(&hold);
        }
        is_signal_frame |= hd_rule_kind_of(rule) == HD_RULE_SIGNAL;
        return is_signal_frame ? HD_CALL_POSSIBLE : HD_CALL_IMPOSSIBLE;
    }
    if (hd_module_hold_take(&hold, address, false) != HD_HOLD_TAKEN)
        return HD_CALL_POSSIBLE;
    bool has_bounds = hd_fde_find(&walker->cfi.fde, hold.image, address);
    hd_module_hold_release(&hold);
    if (!has_bounds)
        return HD_CALL_POSSIBLE;

    hd_address_range function = walker->cfi.fde.function;
    hd_call_match match = search(walker, call, function);
    if (match != HD_CALL_IMPOSSIBLE)
        return match;
    /* The cold part of a function starts with a frame in place, and an exception may lead there. */
    hd_rule first = hd_walk_rule(walker, function.start, function.start);
    return hd_rule_is_entry(first) ? HD_CALL_IMPOSSIBLE : HD_CALL_POSSIBLE;
}
