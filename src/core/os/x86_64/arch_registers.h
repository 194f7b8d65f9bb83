/* The registers of x86-64, numbered as DWARF numbers them. Include core/os/registers.h. */
#pragma once

#include <stdint.h>

enum {
    HD_REGISTER_RBX = 3,
    HD_REGISTER_FP = 6,
    HD_REGISTER_SP = 7,
    HD_REGISTER_R12 = 12,
    HD_REGISTER_R13 = 13,
    HD_REGISTER_R14 = 14,
    HD_REGISTER_R15 = 15,
    HD_REGISTER_PC = 16,
    HD_REGISTER_COUNT = 17,
};

#define HD_REGISTER_BIT(number) ((uint64_t)1 << (number))

/* Those that a function hands back to its caller unchanged. */
#define HD_REGISTERS_PRESERVED                                             \
    (HD_REGISTER_BIT(HD_REGISTER_RBX) | HD_REGISTER_BIT(HD_REGISTER_FP) |  \
     HD_REGISTER_BIT(HD_REGISTER_R12) | HD_REGISTER_BIT(HD_REGISTER_R13) | \
     HD_REGISTER_BIT(HD_REGISTER_R14) | HD_REGISTER_BIT(HD_REGISTER_R15))

/* Those of a system call on Linux: its number, and its first three arguments. */
#define HD_SYSTEM_CALL_REGISTERS \
    {                            \
        0, 5, 4, 1               \
    }

/* The length of the instruction that makes a system call, and of a hint that a thread spins. */
#define HD_SYSTEM_CALL_LENGTH 2
#define HD_PAUSE_LENGTH 2

typedef struct {
    uintptr_t value[HD_REGISTER_COUNT];
    uint64_t known; /* a bit for each value that means something */
    uint64_t flags; /* only from a signal's context on Linux */
} hd_registers;

/* A setting of the processor that unwind data may name like a register, or 0. */
static inline uintptr_t hd_register_setting(uint64_t number)
{
    (void)number;
    return 0;
}

__attribute__((always_inline)) static inline void hd_registers_here(hd_registers *registers)
{
    __asm__ volatile("movq %%rbx, 3*8(%1)\n\t"
                     "movq %%rbp, 6*8(%1)\n\t"
                     "movq %%rsp, 7*8(%1)\n\t"
                     "movq %%r12, 12*8(%1)\n\t"
                     "movq %%r13, 13*8(%1)\n\t"
                     "movq %%r14, 14*8(%1)\n\t"
                     "movq %%r15, 15*8(%1)\n\t"
                     "leaq 0(%%rip), %%rax\n\t"
                     "movq %%rax, 16*8(%1)"
                     : "=m"(*registers)
                     : "D"(registers->value)
                     : "rax");
    registers->known =
        HD_REGISTERS_PRESERVED | HD_REGISTER_BIT(HD_REGISTER_SP) | HD_REGISTER_BIT(HD_REGISTER_PC);
}
