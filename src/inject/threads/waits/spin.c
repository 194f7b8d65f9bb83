/* Signal-safe. */
#include "inject/threads/waits/spin.h"

#include "arch_frame.h"
#include "core/base/attributes.h"

#include <string.h>

/* Enough for a loop that calls C++'s atomics in a build without optimisation. */
#define TURN_STEPS_MAX 128
#define CELLS_MAX 32
/* Each costs system calls, and a loop that waits reads few words. */
#define SHARED_CELLS_MAX 6
#define PLAIN_LOOP_BYTES 48
#define WORD sizeof(uintptr_t)

/* Memory as the copy sees it. Each cell is read once, so all turns see the same values. */
typedef struct {
    uintptr_t address;
    uint64_t value;
    uint8_t size;
    bool is_written;
} cell;

typedef struct {
    const hd_spin_setting *setting;
    uint64_t registers[HD_REGISTER_COUNT];
    hd_flags flags;
    cell cells[CELLS_MAX];
    uint32_t cell_count, shared_count;
    uintptr_t live_stack;  /* from here up, the stack is known to be mapped */
    hd_address_range turn; /* the code of the latest one */
    bool has_rested, has_exchanged, works;
} machine;

static uint64_t cut(uint64_t value, uint8_t size)
{
    return size < sizeof value ? value & (((uint64_t)1 << 8 * size) - 1) : value;
}

static bool sign_of(uint64_t value, uint8_t size)
{
    return value >> (8 * size - 1) & 1;
}

static uint64_t give_up(machine *copy)
{
    copy->works = true;
    return 0;
}

static bool is_on_stack(const machine *copy, uintptr_t address, uint8_t size)
{
    hd_stack_bounds stack = copy->setting->stack;
    return hd_address_range_holds((hd_address_range){stack.low, stack.high}, address, size);
}

/* A cell that starts at `address`, or NULL. Cells that overlap in any other way are too hard. */
static cell *find_cell(machine *copy, uintptr_t address, uint8_t size)
{
    for (cell *each = copy->cells; each < copy->cells + copy->cell_count; each++) {
        if (each->address == address && size <= each->size)
            return each;
        if (address < each->address + each->size && each->address < address + size)
            give_up(copy);
    }
    return NULL;
}

static cell *add_cell(machine *copy, uintptr_t address, uint8_t size)
{
    if (copy->works || copy->cell_count == CELLS_MAX) {
        give_up(copy);
        return NULL;
    }
    copy->cells[copy->cell_count] = (cell){.address = address, .size = size};
    return &copy->cells[copy->cell_count++];
}

static uint64_t load(machine *copy, uintptr_t address, uint8_t size)
{
    cell *found = find_cell(copy, address, size);
    if (found)
        return cut(found->value, size);
    found = add_cell(copy, address, size);
    if (!found)
        return 0;
    if (address >= copy->live_stack && is_on_stack(copy, address, size))
        memcpy(&found->value, (const void *)address, size);
    else if (++copy->shared_count > SHARED_CELLS_MAX || !hd_peek_copy(&found->value, address, size))
        give_up(copy);
    return found->value;
}

static void store(machine *copy, uintptr_t address, uint8_t size, uint64_t value)
{
    if (!is_on_stack(copy, address, size))
        give_up(copy);
    cell *found = find_cell(copy, address, size);
    found = found ? found : add_cell(copy, address, size);
    if (!found)
        return;
    found->value ^= cut(found->value ^ value, size);
    found->is_written = true;
}

static uint64_t register_value(machine *copy, uint8_t number)
{
    return number < HD_REGISTER_COUNT ? copy->registers[number] : give_up(copy);
}

static uintptr_t address_of(machine *copy, hd_operand operand)
{
    uint64_t base = operand.base == HD_NO_REGISTER ? 0 : register_value(copy, operand.base);
    uint64_t index = operand.index == HD_NO_REGISTER ? 0 : register_value(copy, operand.index);
    return base + (index << operand.shift) + (uint64_t)operand.value;
}

static uint64_t value_of(machine *copy, hd_operand operand)
{
    uint64_t value = (uint64_t)operand.value;
    if (operand.kind == HD_OPERAND_REGISTER)
        value = register_value(copy, operand.base);
    else if (operand.kind == HD_OPERAND_ADDRESS)
        value = address_of(copy, operand);
    else if (operand.kind == HD_OPERAND_MEMORY)
        value = load(copy, address_of(copy, operand), operand.size);
    value = cut(value, operand.size);
    return operand.is_signed && sign_of(value, operand.size)
               ? value | ~cut(UINT64_MAX, operand.size)
               : value;
}

static void assign(machine *copy, hd_operand to, uint64_t value)
{
    if (to.kind == HD_OPERAND_MEMORY)
        store(copy, address_of(copy, to), to.size, value);
    if (to.kind != HD_OPERAND_REGISTER)
        return;
    uint64_t old = register_value(copy, to.base), kept = to.size < 4 ? old ^ cut(old, to.size) : 0;
    if (!copy->works)
        copy->registers[to.base] = kept | cut(value, to.size);
}

static uint64_t combine(hd_operation_kind kind, uint64_t left, uint64_t right, uint8_t size,
                        hd_flags *flags)
{
    uint64_t result = kind == HD_OPERATION_AND  ? left & right
                      : kind == HD_OPERATION_OR ? left | right
                                                : left ^ right;
    *flags = (hd_flags){0};
    if (kind == HD_OPERATION_ADD) {
        result = cut(left + right, size);
        flags->borrow = result < left;
        flags->overflow = sign_of((left ^ result) & (right ^ result), size);
    } else if (kind == HD_OPERATION_SUBTRACT) {
        result = cut(left - right, size);
        flags->borrow = left < right;
        flags->overflow = sign_of((left ^ right) & (left ^ result), size);
    }
    flags->zero = result == 0;
    flags->negative = sign_of(result, size);
    return result;
}

static void compute(machine *copy, const hd_operation *step)
{
    hd_flags flags;
    uint64_t left = value_of(copy, step->left), right = value_of(copy, step->right);
    assign(copy, step->to, combine(step->kind, left, right, step->left.size, &flags));
    if (step->sets_flags)
        copy->flags = flags;
}

static bool holds(machine *copy, const hd_operation *step)
{
    hd_flags flags = copy->flags;
    if (step->left.kind != HD_OPERAND_NONE)
        flags.zero = !(value_of(copy, step->left) & value_of(copy, step->right));
    bool less = flags.negative != flags.overflow;
    const bool answers[] = {[HD_IF_OVERFLOW] = flags.overflow,
                            [HD_IF_BELOW] = flags.borrow,
                            [HD_IF_ZERO] = flags.zero,
                            [HD_IF_NOT_ABOVE] = flags.borrow || flags.zero,
                            [HD_IF_NEGATIVE] = flags.negative,
                            [HD_IF_LESS] = less,
                            [HD_IF_NOT_GREATER] = less || flags.zero};
    return answers[step->condition] != step->is_negated;
}

/* An exchange that would change the memory takes a lock, or does work. */
static void exchange(machine *copy, const hd_operation *step)
{
    copy->has_exchanged = true;
    uint8_t size = step->left.size;
    uint64_t old = value_of(copy, step->left);
    bool changes = step->left.kind != HD_OPERAND_MEMORY;
    if (step->kind == HD_OPERATION_EXCHANGE) {
        changes |= cut(value_of(copy, step->right), size) != old;
    } else {
        hd_flags flags;
        uint64_t expected = cut(value_of(copy, step->to), size);
        changes |= combine(HD_OPERATION_SUBTRACT, expected, old, size, &flags) == 0;
        if (step->sets_flags)
            copy->flags = flags;
    }
    if (changes)
        give_up(copy);
    assign(copy, step->to, old);
}

static void push(machine *copy, uint64_t value)
{
    store(copy, copy->registers[HD_REGISTER_SP] -= WORD, WORD, value);
}

static uint64_t pop(machine *copy)
{
    copy->registers[HD_REGISTER_SP] += WORD;
    return load(copy, copy->registers[HD_REGISTER_SP] - WORD, WORD);
}

/* Returns the address of the next instruction. */
static uintptr_t call(machine *copy, const hd_operation *step)
{
    if (step->next == copy->setting->yield_caller) {
        copy->has_rested = true;
        copy->registers[0] = 0;
        return step->next;
    }
    if (HD_HAS_LINK_REGISTER)
        copy->registers[HD_LINK_REGISTER] = step->next;
    else
        push(copy, step->next);
    return step->target;
}

/* Likewise. */
static uintptr_t perform(machine *copy, const hd_operation *step)
{
    switch (step->kind) {
    case HD_OPERATION_OTHER:
    case HD_OPERATION_SYSTEM_CALL:
        return give_up(copy);
    case HD_OPERATION_NOTHING:
    case HD_OPERATION_PAUSE:
        copy->has_rested |= step->kind == HD_OPERATION_PAUSE;
        break;
    case HD_OPERATION_MOVE:
        assign(copy, step->to, value_of(copy, step->right));
        break;
    case HD_OPERATION_SET:
        assign(copy, step->to, holds(copy, step));
        break;
    case HD_OPERATION_EXCHANGE:
    case HD_OPERATION_COMPARE_EXCHANGE:
        exchange(copy, step);
        break;
    case HD_OPERATION_PUSH:
        push(copy, value_of(copy, step->right));
        break;
    case HD_OPERATION_POP:
        if (step->right.kind != HD_OPERAND_NONE)
            copy->registers[HD_REGISTER_SP] = value_of(copy, step->right);
        assign(copy, step->to, pop(copy));
        break;
    case HD_OPERATION_JUMP:
        return step->target;
    case HD_OPERATION_BRANCH:
        return holds(copy, step) ? step->target : step->next;
    case HD_OPERATION_CALL:
        return call(copy, step);
    case HD_OPERATION_RETURN:
        return HD_HAS_LINK_REGISTER ? copy->registers[HD_LINK_REGISTER] : pop(copy);
    default:
        compute(copy, step);
    }
    return step->next;
}

/* False unless the copy comes back to where it is now, without having worked. */
static bool run_a_turn(machine *copy)
{
    uintptr_t start = copy->registers[HD_REGISTER_PC], sp = copy->registers[HD_REGISTER_SP];
    uintptr_t pc = start;
    copy->has_rested = false;
    copy->turn = (hd_address_range){pc, pc};
    for (int steps = 0; steps < TURN_STEPS_MAX && !copy->works; steps++) {
        hd_operation step = hd_code_operation(copy->setting->code, pc);
        copy->turn =
            (hd_address_range){HD_MIN(copy->turn.start, pc), HD_MAX(copy->turn.end, step.next)};
        pc = perform(copy, &step);
        if (pc == start && copy->registers[HD_REGISTER_SP] == sp)
            return !copy->works;
    }
    return false;
}

static bool is_same(uint64_t before, uint64_t after, bool may_count)
{
    return before == after ||
           (may_count && ((uint32_t)(after - before) == 1 || (uint32_t)(before - after) == 1));
}

static bool turn_changes_nothing(machine *copy)
{
    uint64_t registers[HD_REGISTER_COUNT], values[CELLS_MAX];
    uint32_t count = copy->cell_count;
    memcpy(registers, copy->registers, sizeof registers);
    for (uint32_t i = 0; i < count; i++)
        values[i] = copy->cells[i].value;
    /* A loop that reads new memory on each turn is searching it. */
    if (!run_a_turn(copy) || copy->cell_count != count)
        return false;
    bool may_count =
        copy->has_rested || hd_code_is_near(registers[HD_REGISTER_PC], copy->setting->yield_caller);
    bool same = true;
    for (uint32_t i = 0; i < HD_REGISTER_COUNT; i++)
        same &= is_same(registers[i], copy->registers[i], may_count);
    for (uint32_t i = 0; i < count; i++)
        same &= is_same(values[i], copy->cells[i].value, may_count);
    return same;
}

/* The last words that were read, since the first may only point to them. */
static hd_polled polled_by(const machine *copy)
{
    hd_polled polled = {0};
    for (uint32_t i = copy->cell_count; i-- > 0 && polled.count < HD_POLLED_MAX;) {
        const cell *read = &copy->cells[i];
        uintptr_t address = read->address & ~(uintptr_t)3;
        uint32_t value = (uint32_t)read->value;
        bool is_whole = read->size >= sizeof value && address == read->address;
        if (read->is_written || !(is_whole || hd_peek_copy(&value, address, sizeof value)))
            continue;
        polled.words[polled.count].address = address;
        polled.words[polled.count++].value = value;
    }
    return polled;
}

bool hd_thread_spins(const hd_registers *registers, const hd_spin_setting *setting, hd_spin *found)
{
    machine copy = {.setting = setting, .flags = hd_registers_flags(registers)};
    for (uint32_t i = 0; i < HD_REGISTER_COUNT; i++)
        copy.registers[i] = registers->value[i];
    uintptr_t sp = hd_registers_sp(registers);
    copy.live_stack = is_on_stack(&copy, sp, 1) ? sp : UINTPTR_MAX;
    /* The first turn may still start with values from before the loop. */
    if (!run_a_turn(&copy) || !turn_changes_nothing(&copy))
        return false;
    bool is_plain = !copy.has_exchanged && copy.turn.end - copy.turn.start <= PLAIN_LOOP_BYTES;
    *found = (hd_spin){polled_by(&copy), is_plain ? copy.turn : (hd_address_range){0}};
    return found->polled.count > 0 || copy.has_rested;
}
