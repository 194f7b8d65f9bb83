/* The few kinds of instruction that a loop which waits is made of, in one form for all processors.
 * Signal-safe. Registers have their numbers from arch_registers.h. */
#pragma once

#include "core/os/peek.h"
#include "core/os/registers.h"

#define HD_NO_REGISTER 0xff

typedef enum {
    HD_OPERAND_NONE,
    HD_OPERAND_CONSTANT, /* `value` */
    HD_OPERAND_REGISTER, /* `base` */
    HD_OPERAND_ADDRESS,  /* base + (index << shift) + value */
    HD_OPERAND_MEMORY,   /* what lies at such an address */
} hd_operand_kind;

typedef struct {
    hd_operand_kind kind;
    uint8_t base, index, shift;
    uint8_t
        size; /* in bytes. Writing 4 clears the rest of a register, and writing fewer does not */
    bool is_signed;
    int64_t value;
} hd_operand;

typedef enum {
    HD_OPERATION_OTHER, /* anything that is not listed here */
    HD_OPERATION_NOTHING,
    HD_OPERATION_PAUSE, /* a hint that the thread spins */
    HD_OPERATION_SYSTEM_CALL,
    HD_OPERATION_MOVE, /* to = right */
    HD_OPERATION_SET,  /* to = whether the condition holds */
    /* to = left, combined with right. A comparison has no `to`. */
    HD_OPERATION_ADD,
    HD_OPERATION_SUBTRACT,
    HD_OPERATION_AND,
    HD_OPERATION_OR,
    HD_OPERATION_XOR,
    /* Both put `right` into the memory `left`, and what was there into `to`. The second does so
     * only if that equals `to`. */
    HD_OPERATION_EXCHANGE,
    HD_OPERATION_COMPARE_EXCHANGE,
    HD_OPERATION_PUSH, /* right */
    HD_OPERATION_POP,  /* to. If there is a `right`, the stack pointer takes its value first */
    HD_OPERATION_JUMP,
    HD_OPERATION_BRANCH, /* on the condition: of left & right if it has those, else of the flags */
    HD_OPERATION_CALL,   /* with a target of 0 if the code does not show one */
    HD_OPERATION_RETURN,
} hd_operation_kind;

/* Each is about left - right. */
typedef enum {
    HD_IF_OVERFLOW,
    HD_IF_BELOW,
    HD_IF_ZERO,
    HD_IF_NOT_ABOVE,
    HD_IF_NEGATIVE,
    HD_IF_LESS,
    HD_IF_NOT_GREATER,
} hd_condition;

typedef struct {
    hd_operation_kind kind;
    hd_operand to, left, right;
    hd_condition condition;
    bool is_negated, sets_flags, is_atomic;
    uintptr_t next; /* 0 if the length is not known */
    uintptr_t target;
} hd_operation;

typedef struct {
    bool zero, negative, borrow, overflow;
} hd_flags;

/* It reads directly, and only within `code`. */
hd_operation hd_code_operation(hd_address_range code, uintptr_t pc);

/* Of registers that come from a signal's context. */
hd_flags hd_registers_flags(const hd_registers *registers);

static inline hd_operand hd_constant_operand(int64_t value, uint8_t size)
{
    return (hd_operand){.kind = HD_OPERAND_CONSTANT, .size = size, .value = value};
}

static inline hd_operand hd_register_operand(uint8_t number, uint8_t size)
{
    return (hd_operand){.kind = HD_OPERAND_REGISTER, .base = number, .size = size};
}

static inline bool hd_operand_is_register(hd_operand operand, uint8_t number)
{
    return operand.kind == HD_OPERAND_REGISTER && operand.base == number;
}
