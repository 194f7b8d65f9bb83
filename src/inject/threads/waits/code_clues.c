/* Signal-safe. */
#include "inject/threads/waits/code_clues.h"

#include "core/base/attributes.h"

#define STEPS_MAX 256
#define BRANCHES_MAX 48
#define SWEEP_MAX ((uintptr_t)32 << 10)
#define CONSTANT_REACH 64

/* One way through the code. */
typedef struct {
    uintptr_t pc;
    uint64_t computed; /* a bit for each register that holds zero, or the result of arithmetic */
    uint64_t outcome;  /* and for each that holds what an exchange found */
    bool has_tried;
} route;

/* The routes that start at the targets of branches. Each is followed once. */
typedef struct {
    route routes[BRANCHES_MAX];
    uint32_t count;
} search;

static void add_route(search *all, route added, uintptr_t pc)
{
    added.pc = pc;
    for (const route *known = all->routes; known < all->routes + all->count; known++) {
        if (known->pc == pc && known->has_tried == added.has_tried)
            return;
    }
    if (all->count < BRANCHES_MAX)
        all->routes[all->count++] = added;
}

static bool is_local(hd_operand operand)
{
    return operand.kind == HD_OPERAND_MEMORY &&
           (operand.base == HD_REGISTER_SP || operand.base == HD_REGISTER_FP);
}

/* Code without optimisation passes each value through the stack, so that counts as one register. */
static uint64_t bit_of(hd_operand operand)
{
    if (is_local(operand))
        return HD_REGISTER_BIT(HD_REGISTER_COUNT);
    return operand.kind == HD_OPERAND_REGISTER && operand.base < HD_REGISTER_COUNT
               ? HD_REGISTER_BIT(operand.base)
               : 0;
}

static void set_bit(uint64_t *bits, uint64_t bit, bool is_set)
{
    *bits = is_set ? *bits | bit : *bits & ~bit;
}

static void note_effect(route *way, const hd_operation *step)
{
    uint64_t read = bit_of(step->left) | bit_of(step->right), written = bit_of(step->to);
    bool exchanges =
        step->kind == HD_OPERATION_EXCHANGE || step->kind == HD_OPERATION_COMPARE_EXCHANGE;
    bool tries =
        exchanges && step->left.kind == HD_OPERAND_MEMORY && !(bit_of(step->right) & way->computed);
    bool clears = step->kind == HD_OPERATION_XOR && bit_of(step->left) == bit_of(step->right);
    bool has_outcome = tries || (!exchanges && !clears && (read & way->outcome));
    way->has_tried |= has_outcome && (step->sets_flags || step->kind == HD_OPERATION_BRANCH);
    set_bit(&way->outcome, written, has_outcome);
    set_bit(&way->computed, written,
            clears || step->kind == HD_OPERATION_ADD || step->kind == HD_OPERATION_SUBTRACT ||
                step->right.kind == HD_OPERAND_ADDRESS ||
                (step->kind == HD_OPERATION_MOVE && (read & way->computed)));
}

/* A call whose result is tested at once may be a part of the wait, such as its first spin. */
static bool asks_helper(hd_address_range code, const hd_operation *step)
{
    if (step->kind != HD_OPERATION_CALL || !step->target)
        return false;
    hd_operation after = hd_code_operation(code, step->next);
    return hd_operand_is_register(after.left, 0) && after.to.kind == HD_OPERAND_NONE;
}

/* A route that works is not one by which a waiter tries again. Waiters do count themselves. */
static bool works(const hd_operation *step, bool may_compute)
{
    return (step->kind == HD_OPERATION_OTHER && !(may_compute && step->next)) ||
           step->kind == HD_OPERATION_CALL || step->kind == HD_OPERATION_RETURN ||
           (step->to.kind == HD_OPERAND_MEMORY && !is_local(step->to) && !step->is_atomic);
}

bool hd_loop_takes_lock(hd_address_range code, uintptr_t pc, bool may_compute)
{
    search all = {.routes = {{.pc = pc}}, .count = 1};
    for (uint32_t i = 0, steps = 0; i < all.count; i++) {
        for (route way = all.routes[i]; steps < STEPS_MAX; steps++) {
            hd_operation step = hd_code_operation(code, way.pc);
            note_effect(&way, &step);
            bool jumps = step.kind == HD_OPERATION_JUMP,
                 branches = step.kind == HD_OPERATION_BRANCH;
            if (way.has_tried && ((step.next == pc && !jumps && step.kind != HD_OPERATION_RETURN) ||
                                  ((jumps || branches) && step.target == pc)))
                return true;
            if (jumps || branches)
                add_route(&all, way, step.target);
            if (jumps || (works(&step, may_compute) && !asks_helper(code, &step)))
                break;
            way.pc = step.next;
        }
    }
    return false;
}

bool hd_pause_may_precede(hd_address_range code, uintptr_t pc)
{
    hd_operation before = hd_code_operation(code, pc - HD_PAUSE_LENGTH);
    return before.kind == HD_OPERATION_PAUSE && before.next == pc;
}

bool hd_instruction_starts_at(hd_address_range function, uintptr_t pc)
{
    uintptr_t at = function.start;
    while (at && at < pc && pc - at < SWEEP_MAX)
        at = hd_code_operation(function, at).next;
    return at == pc;
}

bool hd_constant_precedes(hd_address_range code, uintptr_t pc, int64_t constant)
{
    for (uintptr_t back = 1; back <= CONSTANT_REACH; back++) {
        hd_operation step = hd_code_operation(code, pc - back);
        if (step.kind == HD_OPERATION_MOVE && step.right.kind == HD_OPERAND_CONSTANT &&
            step.right.value == constant && step.to.kind == HD_OPERAND_REGISTER)
            return true;
    }
    return false;
}
