/* One step of any kind, with every register and every check. */
#include "core/unwind/walk.h"

#define JUMPS_MAX 256
#define GUESSED_FRAME_MAX ((uintptr_t)16 << 20)

hd_rule hd_walk_rule(hd_walker *walker, uintptr_t address, uintptr_t pc)
{
    hd_rule rule;
    if (hd_rule_cache_get(&walker->cache, address, &rule))
        return rule;
    if (!walker->refreshed && !hd_modules_search(address)) {
        walker->refreshed = true;
        hd_modules_refresh();
    }
    bool is_signal_frame = hd_code_is_signal_return(pc);
    hd_module_hold hold;
    if (hd_module_hold_take(&hold, address, walker->stack.steady) != HD_HOLD_TAKEN)
        return hd_rule_in_module(is_signal_frame ? HD_RULE_SIGNAL : HD_RULE_NONE, hold.index);
    rule = is_signal_frame ? HD_RULE_SIGNAL : hd_rule_derive(&walker->cfi, hold.image, address, pc);
    rule = hd_rule_in_module(rule, hold.index);
    hd_module_hold_release(&hold);
    hd_rule_cache_put(&walker->cache, address, rule);
    return rule;
}

static void restore_preserved(hd_registers *registers, hd_stack *stack, hd_rule rule, uintptr_t cfa)
{
    if (hd_rule_kind_of(rule) == HD_RULE_REALIGNED)
        cfa = registers->value[HD_REGISTER_FP] + HD_FRAME_POINTER_DEPTH;
    /* Hand-written code may keep its return address, or its CFA as OpenSSL does, in a scratch
     * register while it calls a leaf. Only unwind data that says so reads one. */
    uint64_t scratch = ~(HD_REGISTERS_PRESERVED | HD_REGISTER_BIT(HD_LINK_REGISTER));
    registers->known &= HD_REGISTERS_FOLLOWED |
                        (hd_rule_return_depth(rule) && !hd_rule_is_entry(rule) ? 0 : scratch);
    for (unsigned index = 0; index < HD_PRESERVED_COUNT; index++) {
        unsigned number = hd_preserved_register(index);
        uintptr_t depth = hd_rule_saved_depth(rule, index), value;
        if (depth && hd_stack_read(stack, cfa - depth, &value))
            hd_registers_set(registers, number, value);
        else if (depth)
            registers->known &= ~HD_REGISTER_BIT(number);
    }
}

void hd_walk_update_registers(hd_walker *walker)
{
    hd_walk_position *at = &walker->at;
    if (at->registers_count == at->count)
        return;
    for (; at->registers_count < at->count; at->registers_count++) {
        const hd_stack_frame *frame = hd_walk_frame(walker, at->registers_count);
        restore_preserved(&at->registers, &walker->stack, frame->rule, frame->cfa);
    }
    hd_registers_set(&at->registers, HD_REGISTER_SP, at->sp);
    hd_registers_set(&at->registers, HD_REGISTER_PC, at->address + 1);
}

static void add_frame(hd_walker *walker, hd_rule rule, uintptr_t cfa)
{
    uintptr_t address = walker->at.address;
    hd_frame frame = hd_rule_module(rule) ? hd_rule_frame(rule, address)
                                          : hd_frame_make(HD_MODULE_NONE, address);
    *hd_walk_frame(walker, walker->at.count++) = (hd_stack_frame){address, cfa, frame, rule};
}

hd_walk_status hd_walk_end(hd_walker *walker, hd_rule rule, hd_walk_status status)
{
    add_frame(walker, rule, walker->at.sp + sizeof(uintptr_t));
    return status;
}

/* Moves on to walker->caller. One that a signal interrupted has made no call. */
static hd_walk_status enter_caller(hd_walker *walker, hd_rule rule, uintptr_t cfa, bool interrupted)
{
    hd_walk_position *at = &walker->at;
    uintptr_t pc = hd_registers_pc(&walker->caller), sp = hd_registers_sp(&walker->caller);
    bool jumps = sp <= at->sp;
    if ((pc < HD_PEEK_PAGE && !interrupted) || (jumps && ++at->jumps > JUMPS_MAX))
        return hd_walk_end(walker, rule, HD_WALK_LOST);
    add_frame(walker, rule, cfa);
    /* A walk that began on a signal stack comes home here. */
    if (interrupted && walker->stack.home.end == 0 && walker->stack.steady && hd_peek_readable(sp))
        walker->stack.home = hd_walk_home(walker->bounds, sp);
    if (jumps || sp - at->sp < hd_rule_return_depth(rule) ||
        hd_rule_kind_of(rule) > HD_RULE_REALIGNED)
        at->unproven = at->count;
    at->registers = walker->caller;
    at->registers_count = at->count;
    at->address = interrupted ? pc : pc - 1;
    at->sp = sp;
    at->fp = 0;
    hd_registers_get(&at->registers, HD_REGISTER_FP, &at->fp);
    return HD_WALK_GOES_ON;
}

static bool knows_fp(const hd_walker *walker)
{
    return walker->at.registers.known & HD_REGISTER_BIT(HD_REGISTER_FP);
}

static bool read_return_address(hd_walker *walker, hd_rule rule, uintptr_t cfa, uintptr_t *pc)
{
    uintptr_t depth = hd_rule_return_depth(rule);
    if (depth ? !hd_stack_read(&walker->stack, cfa - depth, pc)
              : !hd_registers_get(&walker->at.registers, HD_LINK_REGISTER, pc))
        return false;
    *pc = hd_plain_return_address(*pc);
    return true;
}

/* Sets walker->caller by a rule that has an offset. */
static bool apply(hd_walker *walker, hd_rule rule)
{
    hd_rule_kind kind = hd_rule_kind_of(rule);
    bool from_fp = kind == HD_RULE_FP || kind == HD_RULE_READ_FP || kind == HD_RULE_REALIGNED;
    uintptr_t cfa = (from_fp ? walker->at.fp : walker->at.sp) + hd_rule_offset(rule), pc;
    if ((from_fp && !knows_fp(walker)) ||
        (kind == HD_RULE_REALIGNED && !hd_stack_read(&walker->stack, cfa, &cfa)) ||
        !read_return_address(walker, rule, cfa, &pc))
        return false;
    walker->caller = walker->at.registers;
    restore_preserved(&walker->caller, &walker->stack, rule, cfa);
    hd_registers_set(&walker->caller, HD_REGISTER_SP, cfa);
    hd_registers_set(&walker->caller, HD_REGISTER_PC, pc);
    return true;
}

/* A guess must lead a little way up the same stack, to just after a call or to generated code. */
static bool try_guess(hd_walker *walker, hd_rule rule)
{
    if (!apply(walker, rule))
        return false;
    uintptr_t pc = hd_registers_pc(&walker->caller), sp = hd_registers_sp(&walker->caller);
    if (sp % sizeof sp != 0 || sp - walker->at.sp - HD_RETURN_ADDRESS_DEPTH >= GUESSED_FRAME_MAX ||
        hd_address_range_holds(walker->stack.home, HD_MAX(sp - 1, walker->at.sp), 1) !=
            hd_address_range_holds(walker->stack.home, walker->at.sp, 1))
        return false;
    if (!hd_modules_search(pc - 1))
        return hd_rule_kind_of(rule) == HD_RULE_READ_FP || hd_code_is_signal_return(pc);
    return hd_code_is_signal_return(pc) || hd_walk_call_before(pc).kind != HD_TARGET_NONE ||
           hd_rule_kind_of(hd_walk_rule(walker, pc - 1, pc)) == HD_RULE_FULL; /* a signal frame */
}

/* With a link register, the frame pointer may point anywhere in its frame, and so does not say
 * where the caller's begins. The caller's own frame pointer and rule do. */
static bool try_frame_pointer(hd_walker *walker)
{
    if (!try_guess(walker, hd_rule_of_frame_pointer()))
        return false;
    uintptr_t fp;
    if (!HD_HAS_LINK_REGISTER || !hd_registers_get(&walker->caller, HD_REGISTER_FP, &fp))
        return true;
    uintptr_t pc = hd_registers_pc(&walker->caller);
    hd_rule rule = hd_walk_rule(walker, pc - 1, pc);
    hd_rule_kind kind = hd_rule_kind_of(rule);
    uintptr_t depth = hd_rule_saved_depth(rule, 0), sp = fp + depth - hd_rule_offset(rule);
    if ((kind == HD_RULE_SP || kind == HD_RULE_READ_SP) && depth &&
        sp - hd_registers_sp(&walker->caller) < GUESSED_FRAME_MAX)
        hd_registers_set(&walker->caller, HD_REGISTER_SP, sp);
    return true;
}

/* Has the code at the interrupted instruction evidently made no frame? A call through a bad pointer
 * has not, nor has generated code whose return address is not the one at the frame pointer. */
static bool is_frameless(hd_walker *walker)
{
    hd_walk_position *at = &walker->at;
    uintptr_t link, saved;
    return !hd_peek_readable(at->address) ||
           (HD_HAS_LINK_REGISTER && !hd_modules_search(at->address) &&
            hd_registers_get(&at->registers, HD_LINK_REGISTER, &link) &&
            hd_stack_read(&walker->stack, at->fp + sizeof saved, &saved) && saved != link);
}

/* A kernel in assembly has no unwind data, but the code up to its return shows the frame's size.
 * That is no guess if it leads to just after a call that can have come here. */
static bool is_proven_by_code(hd_walker *walker, hd_rule rule)
{
    uintptr_t pc = hd_registers_pc(&walker->caller);
    return walker->at.count == 0 && hd_rule_kind_of(rule) == HD_RULE_READ_SP &&
           hd_walk_match_call(walker, pc, walker->at.address) != HD_CALL_IMPOSSIBLE;
}

static hd_walk_status guess(hd_walker *walker, hd_rule rule)
{
    hd_walk_position *at = &walker->at;
    walker->stack.steady = false;
    bool is_read = hd_rule_kind_of(rule) != HD_RULE_NONE && try_guess(walker, rule);
    at->guessed |= !(is_read && is_proven_by_code(walker, rule));

    const hd_rule just_called = hd_rule_of_entry();
    bool was_interrupted = at->address == hd_registers_pc(&at->registers);
    if (is_read || (was_interrupted && is_frameless(walker) && try_guess(walker, just_called)) ||
        try_frame_pointer(walker) || (was_interrupted && try_guess(walker, just_called)))
        return enter_caller(walker, rule, hd_registers_sp(&walker->caller), false);
    return hd_walk_end(walker, rule, HD_WALK_LOST);
}

static hd_walk_status evaluate(hd_walker *walker, hd_rule rule)
{
    hd_cfi *cfi = &walker->cfi;
    uintptr_t address = walker->at.address, cfa;
    hd_module_hold hold;
    if (hd_module_hold_take(&hold, address, walker->stack.steady) != HD_HOLD_TAKEN)
        return hd_walk_end(walker, rule, HD_WALK_LOST);
    bool has_row = hd_fde_find(&cfi->fde, hold.image, address) && hd_cfi_run(cfi, address);
    bool stepped =
        has_row && hd_cfi_step(cfi, &walker->at.registers, &walker->stack, &walker->caller, &cfa);
    hd_module_hold_release(&hold);
    if (stepped)
        return enter_caller(walker, rule, cfa, cfi->fde.is_signal_frame);
    if (has_row && !knows_fp(walker) &&
        (cfi->row.cfa.how == HD_CFI_IS_EXPRESSION || cfi->row.cfa.value == HD_REGISTER_FP))
        return HD_WALK_NEEDS_FP;
    return hd_walk_end(walker, rule, HD_WALK_LOST);
}

static hd_walk_status leave_signal_frame(hd_walker *walker, hd_rule rule)
{
    uintptr_t saved = walker->at.sp + HD_SIGNAL_FRAME_REGISTERS, value;
    walker->caller.known = 0;
    for (unsigned number = 0; number < HD_REGISTER_COUNT; number++) {
        if (!hd_stack_read(&walker->stack, saved + number * sizeof value, &value))
            return hd_walk_end(walker, rule, HD_WALK_LOST);
        hd_registers_set(&walker->caller, number, value);
    }
    return enter_caller(walker, rule, hd_registers_sp(&walker->caller), true);
}

hd_walk_status hd_walk_step(hd_walker *walker, hd_rule rule)
{
    hd_rule_kind kind = hd_rule_kind_of(rule);
    if (kind == HD_RULE_ROOT)
        return hd_walk_end(walker, rule, HD_WALK_AT_ROOT);
    hd_walk_update_registers(walker);
    if (kind == HD_RULE_FULL)
        return evaluate(walker, rule);
    if (HD_HAS_LINK_REGISTER && kind == HD_RULE_SIGNAL)
        return leave_signal_frame(walker, rule);
    if (kind >= HD_RULE_READ_SP)
        return guess(walker, rule);
    if (kind == HD_RULE_CLONE && hd_code_is_new_thread(&walker->at.registers)) {
        walker->at.unproven = walker->at.count + 1;
        return hd_walk_end(walker, rule, HD_WALK_AT_ROOT);
    }
    if ((kind == HD_RULE_FP || kind == HD_RULE_REALIGNED) && !knows_fp(walker))
        return HD_WALK_NEEDS_FP;
    if (kind == HD_RULE_LEAF && walker->at.count == 0 &&
        !(walker->at.registers.known & HD_REGISTER_BIT(HD_LINK_REGISTER)))
        return HD_WALK_NEEDS_LINK;
    if (!apply(walker, rule))
        return hd_walk_end(walker, rule, HD_WALK_LOST);
    return enter_caller(walker, rule, hd_registers_sp(&walker->caller), false);
}
