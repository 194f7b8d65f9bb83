/* Decodes x86-64 instructions as far as unwinding needs: their length, and what they do to the
 * stack and to the flow of control. Signal-safe. */
#pragma once

#include "core/os/peek.h"

typedef enum {
    HD_X86_INVALID, /* also those after which nothing runs, such as ud2 */
    HD_X86_OTHER,
    HD_X86_PUSH,       /* `reg`, or something else */
    HD_X86_POP,        /* likewise */
    HD_X86_STORE,      /* `reg` to rsp + value */
    HD_X86_LOAD,       /* `reg` from rsp + value */
    HD_X86_ADD_TO_SP,  /* rsp += value */
    HD_X86_SET_SP,     /* to something that the code does not show */
    HD_X86_SP_FROM_FP, /* rsp = rbp + value */
    HD_X86_FP_FROM_SP, /* rbp = rsp + value */
    HD_X86_LEAVE,
    HD_X86_RETURN,
    HD_X86_CALL, /* for these three, `value` is the target */
    HD_X86_JUMP,
    HD_X86_BRANCH,
    HD_X86_CALL_BY_SLOT, /* for these two, `value` is where the target is stored */
    HD_X86_JUMP_BY_SLOT,
    HD_X86_CALL_COMPUTED,
    HD_X86_JUMP_COMPUTED,
} hd_x86_kind;

/* As instructions number them, which is not as DWARF does. */
enum {
    HD_X86_RBX = 3,
    HD_X86_RSP = 4,
    HD_X86_RBP = 5,
    HD_X86_R12 = 12,
    HD_X86_NO_REGISTER = 16,
    HD_X86_BASE_RIP
};

typedef struct {
    uint8_t kind;
    uint8_t length; /* 0 if it could not be decoded */
    uint8_t reg;
    int64_t value;
} hd_x86_instruction;

hd_x86_instruction hd_x86_decode(hd_address_range code, uintptr_t address);

enum {
    HD_X86_REX_B = 1,
    HD_X86_REX_X = 2,
    HD_X86_REX_R = 4,
    HD_X86_REX_W = 8
};
enum {
    HD_X86_MAP_ONE_BYTE,
    HD_X86_MAP_0F,
    HD_X86_MAP_0F38,
    HD_X86_MAP_0F3A
};

/* The parts of an instruction's encoding. */
typedef struct {
    uint8_t rex, map, opcode;
    bool is_vector, short_operand, short_address, is_thread_local, is_locked, repeats;
    uint8_t reg;    /* of ModRM: a register, or in its low bits more of the opcode */
    uint8_t direct; /* the register that the other operand is, if it is one */
    uint8_t base;   /* the register that, with the displacement alone, gives its address */
    uint8_t address_base, index, shift; /* of any address but one relative to rip */
    int64_t displacement, immediate;
    uintptr_t next;
} hd_x86_fields;

/* False if there is no valid instruction at `address`. */
bool hd_x86_read_fields(hd_address_range code, uintptr_t address, hd_x86_fields *found);
