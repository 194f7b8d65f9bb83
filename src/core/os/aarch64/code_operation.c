#include "core/os/operation.h"

#include "core/os/a64_decode.h"

/* As a field, this number is the stack pointer in some places and zero in the others. */
#define SP_OR_ZERO 31

static uint32_t bits(uint32_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((1U << count) - 1);
}

static int64_t signed_bits(uint32_t word, unsigned lowest, unsigned count)
{
    int64_t sign = (int64_t)1 << (count - 1);
    return (bits(word, lowest, count) ^ sign) - sign;
}

static uint8_t size_of(uint32_t word)
{
    return word >> 31 ? 8 : 4;
}

static hd_operand or_stack(uint32_t word, unsigned lowest, uint8_t size)
{
    return hd_register_operand((uint8_t)bits(word, lowest, 5), size);
}

static hd_operand or_zero(uint32_t word, unsigned lowest, uint8_t size)
{
    return bits(word, lowest, 5) == SP_OR_ZERO ? hd_constant_operand(0, size)
                                               : or_stack(word, lowest, size);
}

static hd_operand result_of(uint32_t word, unsigned lowest, uint8_t size)
{
    return bits(word, lowest, 5) == SP_OR_ZERO ? (hd_operand){0} : or_stack(word, lowest, size);
}

static hd_operation plain(hd_operation_kind kind)
{
    return (hd_operation){.kind = kind};
}

static hd_operation move(hd_operand to, hd_operand from)
{
    return (hd_operation){.kind = HD_OPERATION_MOVE, .to = to, .right = from};
}

static hd_operation access_to_memory(uint32_t word)
{
    uint8_t scale = (uint8_t)(word >> 30), size = scale == 3 ? 8 : 4;
    hd_operand memory = {.kind = HD_OPERAND_MEMORY,
                         .base = (uint8_t)bits(word, 5, 5),
                         .index = HD_NO_REGISTER,
                         .size = (uint8_t)(1U << scale)};
    if ((word & 0x3f20fc00) == 0x38208000) /* swp */
        return (hd_operation){.kind = HD_OPERATION_EXCHANGE,
                              .to = result_of(word, 0, size),
                              .left = memory,
                              .right = or_zero(word, 16, size)};
    if ((word & 0x3fa07c00) == 0x08a07c00) /* cas */
        return (hd_operation){.kind = HD_OPERATION_COMPARE_EXCHANGE,
                              .to = or_zero(word, 16, size),
                              .left = memory,
                              .right = or_zero(word, 0, size)};
    if ((word & 0x3f7f7c00) == 0x085f7c00 || (word & 0x3ffffc00) == 0x38bfc000) /* ldar, ldapr */
        return move(result_of(word, 0, size), memory);
    if ((word & 0x3f800000) == 0x39000000) {
        memory.value = (int64_t)bits(word, 10, 12) << scale;
    } else if ((word & 0x3fa00c00) == 0x38000000) {
        memory.value = signed_bits(word, 12, 9);
    } else if ((word & 0x3fa0ec00) == 0x38206800) {
        memory.index = bits(word, 16, 5) == SP_OR_ZERO ? HD_NO_REGISTER : bits(word, 16, 5);
        memory.shift = bits(word, 12, 1) ? scale : 0;
    } else {
        return plain(HD_OPERATION_OTHER);
    }
    return bits(word, 22, 1) ? move(result_of(word, 0, size), memory)
                             : move(memory, or_zero(word, 0, size));
}

/* A rotated run of ones, where it does not repeat within the register. Otherwise 0. */
static uint64_t mask_of(uint32_t word)
{
    unsigned width = 8U * size_of(word), ones = bits(word, 10, 6) + 1, turn = bits(word, 16, 6);
    if (bits(word, 22, 1) != word >> 31 || ones >= width || turn >= width)
        return 0;
    uint64_t run = ((uint64_t)1 << ones) - 1;
    return turn ? run >> turn | run << (width - turn) : run;
}

static hd_operation computation(uint32_t word)
{
    static const hd_operation_kind logic[] = {HD_OPERATION_AND, HD_OPERATION_OR, HD_OPERATION_XOR,
                                              HD_OPERATION_AND};
    uint8_t size = size_of(word), choice = (uint8_t)bits(word, 29, 2);
    hd_operation operation = {.kind = logic[choice],
                              .to = result_of(word, 0, size),
                              .left = or_zero(word, 5, size),
                              .right = or_zero(word, 16, size),
                              .sets_flags = choice == 3};
    bool adds_constant = (word & 0x1f800000) == 0x11000000;
    if (adds_constant) {
        operation.left = or_stack(word, 5, size);
        operation.right = hd_constant_operand(bits(word, 10, 12) << 12 * bits(word, 22, 1), size);
        operation.to = operation.sets_flags ? operation.to : or_stack(word, 0, size);
    }
    /* An addition that sets the flags is left out: its carry is not a borrow. */
    if (adds_constant || (word & 0x1fe0fc00) == 0x0b000000) {
        operation.kind = choice & 2 ? HD_OPERATION_SUBTRACT : HD_OPERATION_ADD;
        return choice == 1 ? plain(HD_OPERATION_OTHER) : operation;
    }
    if ((word & 0x1f800000) == 0x12000000 && mask_of(word)) {
        operation.right = hd_constant_operand((int64_t)mask_of(word), size);
        return operation;
    }
    return (word & 0x1fe0fc00) == 0x0a000000 ? operation : plain(HD_OPERATION_OTHER);
}

static hd_operation branch_on_flags(uint32_t word, uintptr_t target)
{
    static const struct {
        hd_condition condition;
        bool is_negated;
    } codes[] = {{HD_IF_ZERO, false},      {HD_IF_BELOW, true},     {HD_IF_NEGATIVE, false},
                 {HD_IF_OVERFLOW, false},  {HD_IF_NOT_ABOVE, true}, {HD_IF_LESS, true},
                 {HD_IF_NOT_GREATER, true}};
    unsigned code = bits(word, 1, 3);
    if (code == 7)
        return (hd_operation){.kind = HD_OPERATION_JUMP, .target = target};
    return (hd_operation){.kind = HD_OPERATION_BRANCH,
                          .condition = codes[code].condition,
                          .is_negated = codes[code].is_negated != (word & 1),
                          .target = target};
}

static hd_operation transfer(uint32_t word, hd_a64_instruction instruction)
{
    uintptr_t target = (uintptr_t)instruction.value;
    switch (instruction.kind) {
    case HD_A64_CALL:
        return (hd_operation){.kind = HD_OPERATION_CALL, .target = target};
    case HD_A64_CALL_COMPUTED:
        return plain(HD_OPERATION_CALL);
    case HD_A64_JUMP:
        return (hd_operation){.kind = HD_OPERATION_JUMP, .target = target};
    case HD_A64_RETURN:
        return plain(HD_OPERATION_RETURN);
    default:
        break;
    }
    if ((word & 0xff000010) == 0x54000000)
        return branch_on_flags(word, target);
    if ((word & 0x7c000000) != 0x34000000)
        return plain(HD_OPERATION_OTHER);
    uint64_t one_bit = (uint64_t)1 << (bits(word, 19, 5) | word >> 31 << 5);
    return (hd_operation){
        .kind = HD_OPERATION_BRANCH,
        .left = or_zero(word, 0, size_of(word)),
        .right = hd_constant_operand(bits(word, 25, 1) ? (int64_t)one_bit : -1, size_of(word)),
        .condition = HD_IF_ZERO,
        .is_negated = bits(word, 24, 1),
        .target = target};
}

static hd_operation operation_of(uint32_t word, uintptr_t pc)
{
    hd_a64_instruction instruction = hd_a64_decode_word(word, pc);
    if (word == 0xd503203f || word == 0xd503205f || word == 0xd5033fdf) /* yield, wfe, isb */
        return plain(HD_OPERATION_PAUSE);
    if (word == HD_A64_SVC)
        return plain(HD_OPERATION_SYSTEM_CALL);
    if (instruction.kind == HD_A64_HINT || (word & 0xfffff0df) == 0xd503309f) /* dsb, dmb */
        return plain(HD_OPERATION_NOTHING);
    if (instruction.kind >= HD_A64_CALL)
        return transfer(word, instruction);
    if ((word & 0x7f800000) == 0x52800000) { /* movz */
        uint64_t value = (uint64_t)bits(word, 5, 16) << 16 * bits(word, 21, 2);
        return move(result_of(word, 0, size_of(word)), hd_constant_operand((int64_t)value, 8));
    }
    if ((word & 0x9f000000) == 0x90000000) { /* adrp */
        int64_t page = (int64_t)(pc >> 12) + 4 * signed_bits(word, 5, 19) + bits(word, 29, 2);
        return move(result_of(word, 0, 8), hd_constant_operand(page * 4096, 8));
    }
    return hd_a64_touches_memory(word) ? access_to_memory(word) : computation(word);
}

hd_operation hd_code_operation(hd_address_range code, uintptr_t pc)
{
    uint32_t word = hd_a64_word(code, pc);
    if (word == 0 || pc % HD_A64_SIZE)
        return plain(HD_OPERATION_OTHER);
    hd_operation operation = operation_of(word, pc);
    operation.next = pc + HD_A64_SIZE;
    return operation;
}

hd_flags hd_registers_flags(const hd_registers *registers)
{
    uint64_t state = registers->flags;
    return (hd_flags){.negative = state >> 31 & 1,
                      .zero = state >> 30 & 1,
                      .borrow = !(state >> 29 & 1),
                      .overflow = state >> 28 & 1};
}
