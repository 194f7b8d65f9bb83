/* For a thread asleep in a leaf function, whose link register the kernel does not show. The nearest
 * return address on the stack is that of the leaf's caller. The call before it names that caller,
 * whose code shows where it calls the leaf. */
#include "core/unwind/modules.h"
#include "core/unwind/walk.h"

#define SCAN_MAX ((uintptr_t)1 << 20)
#define SCAN_MAX_ELSEWHERE ((uintptr_t)4 << 10)
#define SWEEP_MAX ((uintptr_t)64 << 10)
#define TRIALS_MAX 24
#define INSTRUCTION_SIZE 4
#define WORD sizeof(uintptr_t)

typedef struct {
    hd_rule leaf;
    uintptr_t sp;          /* the caller's */
    uintptr_t slot, value; /* what is taken for the caller's return address */
    hd_call_match wanted;  /* of a call that is taken for the leaf's */
    hd_walk_status status;
} trial;

/* The first return address after `from` in the function that holds `callee`, or 0. */
static uintptr_t next_site(hd_walker *walker, uintptr_t callee, uintptr_t from)
{
    hd_module_hold hold;
    if (hd_module_hold_take(&hold, callee, false) != HD_HOLD_TAKEN)
        return 0;
    hd_address_range function = hd_walk_function(walker, hold.image, callee);
    uintptr_t site = from + INSTRUCTION_SIZE, end = HD_MIN(function.end, callee + SWEEP_MAX);
    while (site <= end && hd_code_call_before(function, site).kind == HD_TARGET_NONE)
        site += INSTRUCTION_SIZE;
    hd_module_hold_release(&hold);
    return site <= end ? site : 0;
}

/* Would a function that made a call at `site` keep its return address in the slot? */
static bool fits_frame(hd_walker *walker, const trial *attempt, uintptr_t site, hd_rule rule)
{
    uintptr_t distance = attempt->slot - attempt->sp;
    uintptr_t from_base = hd_rule_offset(rule) - hd_rule_return_depth(rule);
    if (hd_rule_kind_of(rule) != HD_RULE_FP)
        return hd_rule_kind_of(rule) == HD_RULE_SP && distance == from_base;
    hd_frame_size frame = hd_walk_frame_size(walker, site - 1, site);
    return frame.is_exact ? distance == frame.size + from_base : distance >= frame.size + from_base;
}

static bool is_sound(hd_walker *walker, trial *attempt)
{
    attempt->status = hd_walk_advance(walker);
    return (attempt->status == HD_WALK_AT_ROOT || attempt->status == HD_WALK_AT_LIMIT) &&
           hd_walk_calls_agree(walker);
}

static bool walk_from(hd_walker *walker, trial *attempt, uintptr_t site, hd_rule rule)
{
    hd_walk_position *at = &walker->at;
    *at = walker->mark;
    hd_registers_set(&at->registers, HD_LINK_REGISTER, site);
    if (hd_rule_kind_of(rule) == HD_RULE_FP) {
        at->fp = attempt->slot + hd_rule_return_depth(rule) - hd_rule_offset(rule);
        hd_registers_set(&at->registers, HD_REGISTER_FP, at->fp);
    }
    return is_sound(walker, attempt);
}

static bool may_call_leaf(hd_walker *walker, const trial *attempt, uintptr_t site)
{
    if (hd_walk_match_call(walker, site, walker->mark.address) != attempt->wanted)
        return false;
    uintptr_t callees[HD_WALK_CALLEES_MAX];
    bool is_certain = attempt->wanted == HD_CALL_CERTAIN;
    for (unsigned i = is_certain ? 0 : hd_walk_callees(walker, site, callees); i-- > 0;) {
        const hd_module *module = hd_module_find(callees[i]);
        if (module && module->code_class == HD_CLASS_HEDDLE)
            return true;
    }
    return is_certain;
}

static bool try_callee(hd_walker *walker, trial *attempt, uintptr_t callee)
{
    uintptr_t found = 0;
    hd_rule rule = HD_RULE_NONE;
    bool is_one_of_several = false;
    for (uintptr_t site = callee; !is_one_of_several && (site = next_site(walker, callee, site));) {
        if (rule == HD_RULE_NONE) {
            rule = hd_walk_rule(walker, site - 1, site);
            if (!fits_frame(walker, attempt, site, rule))
                return false;
        }
        if (may_call_leaf(walker, attempt, site)) {
            is_one_of_several = found != 0;
            found = found ? found : site;
        }
    }
    if (!found || (is_one_of_several && attempt->wanted != HD_CALL_CERTAIN) ||
        !walk_from(walker, attempt, found, rule))
        return false;
    walker->at.guessed |= is_one_of_several;
    return true;
}

static bool try_named_caller(hd_walker *walker, trial *attempt)
{
    uintptr_t callees[HD_WALK_CALLEES_MAX];
    unsigned count = hd_walk_callees(walker, attempt->value, callees);
    for (unsigned i = 0; i < count; i++) {
        if (try_callee(walker, attempt, callees[i]))
            return true;
    }
    return false;
}

/* heddle's wrappers jump through a pointer, which hides where a call leads. But the caller may make
 * only one such call. */
static bool try_only_possible_call(hd_walker *walker, trial *attempt)
{
    attempt->wanted = HD_CALL_POSSIBLE;
    return try_named_caller(walker, attempt);
}

/* A caller that was called through a pointer stays unknown, and is passed by its frame record. */
static bool try_without_caller(hd_walker *walker, trial *attempt)
{
    hd_walk_position *at = &walker->at;
    *at = walker->mark;
    at->fp = attempt->slot - WORD;
    hd_registers_set(&at->registers, HD_REGISTER_FP, at->fp);
    hd_rule none = hd_rule_in_module(HD_RULE_NONE, hd_rule_module(attempt->leaf));
    return hd_walk_step(walker, none) == HD_WALK_GOES_ON && is_sound(walker, attempt);
}

static bool scan(hd_walker *walker, trial *attempt, bool (*succeeds)(hd_walker *, trial *))
{
    hd_address_range home = walker->stack.home;
    uintptr_t end = hd_address_range_holds(home, attempt->sp, 1)
                        ? HD_MIN(home.end, attempt->sp + SCAN_MAX)
                        : attempt->sp + SCAN_MAX_ELSEWHERE;
    unsigned trials = 0;
    for (attempt->slot = attempt->sp; attempt->slot < end && trials < TRIALS_MAX &&
                                      hd_stack_read(&walker->stack, attempt->slot, &attempt->value);
         attempt->slot += WORD) {
        attempt->value = hd_plain_return_address(attempt->value);
        if (!hd_modules_search(attempt->value - 1) ||
            hd_walk_call_before(attempt->value).kind == HD_TARGET_NONE)
            continue;
        if (succeeds(walker, attempt))
            return true;
        trials++;
    }
    return false;
}

hd_walk_status hd_walk_recover_link(hd_walker *walker)
{
    trial attempt = {.leaf = hd_walk_rule(walker, walker->at.address, walker->at.address),
                     .wanted = HD_CALL_CERTAIN};
    attempt.sp = walker->at.sp + hd_rule_offset(attempt.leaf);
    hd_modules_refresh();
    walker->mark = walker->at;
    walker->reusable = 0;
    if (scan(walker, &attempt, try_named_caller) ||
        scan(walker, &attempt, try_only_possible_call) ||
        scan(walker, &attempt, try_without_caller)) {
        walker->at.unproven = HD_MAX(walker->at.unproven, 2);
        return attempt.status;
    }
    walker->at = walker->mark;
    return hd_walk_end(walker, attempt.leaf, HD_WALK_LOST);
}
