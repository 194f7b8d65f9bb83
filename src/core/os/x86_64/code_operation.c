#include "core/os/operation.h"

#include "core/os/x86_64/decode.h"

/* The operations that three bits of an opcode, or of its ModRM byte, choose among. */
static const hd_operation_kind arithmetic[8] = {
    HD_OPERATION_ADD, HD_OPERATION_OR,       HD_OPERATION_OTHER, HD_OPERATION_OTHER,
    HD_OPERATION_AND, HD_OPERATION_SUBTRACT, HD_OPERATION_XOR,   HD_OPERATION_SUBTRACT};
#define COMPARE 7
#define ACCUMULATOR 0

static uint8_t number_of(uint8_t encoded)
{
    static const uint8_t numbers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    return encoded < HD_X86_NO_REGISTER ? numbers[encoded] : HD_NO_REGISTER;
}

/* The registers ah to bh get no number, so nothing can be known about them. */
static hd_operand named(const hd_x86_fields *found, uint8_t encoded, uint8_t size)
{
    bool is_high_byte = size == 1 && !found->rex && encoded >= 4;
    return hd_register_operand(is_high_byte ? HD_NO_REGISTER : number_of(encoded), size);
}

/* The operand of the ModRM byte that may be in memory. */
static hd_operand either(const hd_x86_fields *found, uint8_t size)
{
    if (found->direct != HD_X86_NO_REGISTER)
        return named(found, found->direct, size);
    uintptr_t start = found->base == HD_X86_BASE_RIP ? found->next : 0;
    return (hd_operand){.kind = HD_OPERAND_MEMORY,
                        .base = number_of(found->address_base),
                        .index = number_of(found->index),
                        .shift = found->shift,
                        .size = size,
                        .value = (int64_t)start + found->displacement};
}

static uint8_t full_size(const hd_x86_fields *found)
{
    return found->rex & HD_X86_REX_W ? 8 : found->short_operand ? 2 : 4;
}

/* Most opcodes come in pairs, of which the even one works on bytes. */
static uint8_t paired_size(const hd_x86_fields *found)
{
    return found->opcode & 1 ? full_size(found) : 1;
}

static hd_operation plain(hd_operation_kind kind)
{
    return (hd_operation){.kind = kind};
}

static hd_operation move(hd_operand to, hd_operand from)
{
    return (hd_operation){.kind = HD_OPERATION_MOVE, .to = to, .right = from};
}

static hd_operation combine(uint8_t choice, hd_operand left, hd_operand right)
{
    return (hd_operation){.kind = arithmetic[choice],
                          .to = choice == COMPARE ? (hd_operand){0} : left,
                          .left = left,
                          .right = right,
                          .sets_flags = true};
}

static hd_operation test(hd_operand left, hd_operand right)
{
    return (hd_operation){
        .kind = HD_OPERATION_AND, .left = left, .right = right, .sets_flags = true};
}

static hd_operation conditional(const hd_x86_fields *found, hd_operation operation)
{
    enum {
        PARITY = 5
    };
    uint8_t code = found->opcode >> 1 & 7;
    operation.condition = (hd_condition)(code - (code > PARITY));
    operation.is_negated = found->opcode & 1;
    return code == PARITY ? plain(HD_OPERATION_OTHER) : operation;
}

static hd_operation transfer(const hd_x86_fields *found, hd_operation_kind kind)
{
    return (hd_operation){.kind = kind, .target = found->next + (uintptr_t)found->immediate};
}

static hd_operation widen(const hd_x86_fields *found, uint8_t size, bool is_signed)
{
    hd_operand from = either(found, size);
    from.is_signed = is_signed;
    return move(named(found, found->reg, full_size(found)), from);
}

static hd_operation two_byte_operation(const hd_x86_fields *found)
{
    uint8_t opcode = found->opcode, size = paired_size(found);
    if ((opcode & 0xf0) == 0x80)
        return conditional(found, transfer(found, HD_OPERATION_BRANCH));
    if ((opcode & 0xf0) == 0x90)
        return conditional(found, (hd_operation){.kind = HD_OPERATION_SET, .to = either(found, 1)});
    if ((opcode & 0xf6) == 0xb6)
        return widen(found, opcode & 1 ? 2 : 1, opcode & 8);
    if ((opcode & 0xfe) == 0xb0)
        return (hd_operation){.kind = HD_OPERATION_COMPARE_EXCHANGE,
                              .to = named(found, ACCUMULATOR, size),
                              .left = either(found, size),
                              .right = named(found, found->reg, size),
                              .sets_flags = true};
    bool is_register_form = found->direct != HD_X86_NO_REGISTER;
    bool is_fence = opcode == 0xae && is_register_form && !found->repeats && (found->reg & 7) >= 5;
    bool is_branch_target = opcode == 0x1e && is_register_form && (found->reg & 7) == 7;
    if (opcode == 0x1f || is_fence || is_branch_target)
        return plain(HD_OPERATION_NOTHING);
    return plain(opcode == 0x05 ? HD_OPERATION_SYSTEM_CALL : HD_OPERATION_OTHER);
}

/* The opcodes whose ModRM byte names a register and another operand. */
static hd_operation pair_operation(const hd_x86_fields *found)
{
    uint8_t opcode = found->opcode, size = paired_size(found);
    hd_operand reg = named(found, found->reg, size), other = either(found, size);
    if (opcode < 0x40)
        return opcode & 2 ? combine(opcode >> 3, reg, other) : combine(opcode >> 3, other, reg);
    if (opcode <= 0x85)
        return test(other, reg);
    if (opcode <= 0x87)
        return (hd_operation){
            .kind = HD_OPERATION_EXCHANGE, .to = reg, .left = other, .right = reg};
    if (opcode <= 0x8b)
        return opcode & 2 ? move(reg, other) : move(other, reg);
    other.kind = HD_OPERAND_ADDRESS;
    return move(reg, other);
}

/* Those whose ModRM byte holds more of the opcode instead. */
static hd_operation group_operation(const hd_x86_fields *found)
{
    enum {
        SUBTRACT = 5,
        CALL = 2
    };
    uint8_t choice = found->reg & 7, size = paired_size(found);
    hd_operand other = either(found, size), constant = hd_constant_operand(found->immediate, size);
    switch (found->opcode | 1) {
    case 0xc7:
        return choice == 0 ? move(other, constant) : plain(HD_OPERATION_OTHER);
    case 0xf7:
        return choice == 0 ? test(other, constant) : plain(HD_OPERATION_OTHER);
    case 0xff: /* inc and dec keep the carry flag, which compilers do not rely on */
        if (choice < CALL)
            return combine(choice ? SUBTRACT : 0, other, hd_constant_operand(1, size));
        return plain(choice == CALL ? HD_OPERATION_CALL : HD_OPERATION_OTHER);
    default:
        return combine(choice, other, constant);
    }
}

static hd_operation lone_operation(const hd_x86_fields *found)
{
    uint8_t size = paired_size(found);
    switch (found->opcode) {
    case 0x63:
        return widen(found, 4, true);
    case 0x68:
    case 0x6a:
        return (hd_operation){.kind = HD_OPERATION_PUSH,
                              .right = hd_constant_operand(found->immediate, 8)};
    case 0x90:
        if (found->rex & HD_X86_REX_B)
            return plain(HD_OPERATION_OTHER);
        return plain(found->repeats ? HD_OPERATION_PAUSE : HD_OPERATION_NOTHING);
    case 0x98: {
        hd_operand half = hd_register_operand(ACCUMULATOR, full_size(found) / 2);
        half.is_signed = true;
        return move(hd_register_operand(ACCUMULATOR, full_size(found)), half);
    }
    case 0xa8:
    case 0xa9:
        return test(named(found, ACCUMULATOR, size), hd_constant_operand(found->immediate, size));
    case 0xc3:
        return plain(HD_OPERATION_RETURN);
    case 0xc9:
        return (hd_operation){.kind = HD_OPERATION_POP,
                              .to = hd_register_operand(HD_REGISTER_FP, 8),
                              .right = hd_register_operand(HD_REGISTER_FP, 8)};
    case 0xe8:
        return transfer(found, HD_OPERATION_CALL);
    case 0xe9:
    case 0xeb:
        return transfer(found, HD_OPERATION_JUMP);
    default:
        return plain(HD_OPERATION_OTHER);
    }
}

static hd_operation one_byte_operation(const hd_x86_fields *found)
{
    uint8_t opcode = found->opcode, size = paired_size(found), pair = opcode | 1;
    uint8_t in_opcode = (opcode & 7) | (found->rex & HD_X86_REX_B ? 8 : 0);
    if (opcode < 0x40 && (opcode & 7) >= 4)
        return combine(opcode >> 3, named(found, ACCUMULATOR, size),
                       hd_constant_operand(found->immediate, size));
    if (opcode < 0x40 || (opcode >= 0x84 && opcode <= 0x8b) || opcode == 0x8d)
        return pair_operation(found);
    if (pair == 0x81 || pair == 0x83 || pair == 0xc7 || pair == 0xf7 || pair == 0xff)
        return group_operation(found);
    if ((opcode & 0xf8) == 0x50)
        return (hd_operation){.kind = HD_OPERATION_PUSH, .right = named(found, in_opcode, 8)};
    if ((opcode & 0xf8) == 0x58)
        return (hd_operation){.kind = HD_OPERATION_POP, .to = named(found, in_opcode, 8)};
    if ((opcode & 0xf0) == 0x70)
        return conditional(found, transfer(found, HD_OPERATION_BRANCH));
    if ((opcode & 0xf0) != 0xb0)
        return lone_operation(found);
    size = opcode & 8 ? full_size(found) : 1;
    return move(named(found, in_opcode, size), hd_constant_operand(found->immediate, size));
}

hd_operation hd_code_operation(hd_address_range code, uintptr_t pc)
{
    hd_x86_fields found;
    if (!hd_x86_read_fields(code, pc, &found))
        return plain(HD_OPERATION_OTHER);
    hd_operation operation = plain(HD_OPERATION_OTHER);
    if (!found.is_vector && !found.short_address && !found.is_thread_local) {
        if (found.map == HD_X86_MAP_ONE_BYTE)
            operation = one_byte_operation(&found);
        else if (found.map == HD_X86_MAP_0F)
            operation = two_byte_operation(&found);
    }
    operation.is_atomic = found.is_locked;
    operation.next = found.next;
    return operation;
}

hd_flags hd_registers_flags(const hd_registers *registers)
{
    uint64_t bits = registers->flags;
    return (hd_flags){.borrow = bits & 1,
                      .zero = bits >> 6 & 1,
                      .negative = bits >> 7 & 1,
                      .overflow = bits >> 11 & 1};
}
