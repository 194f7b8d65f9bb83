/* The registers of aarch64, numbered as DWARF numbers them. Include core/os/registers.h. */
#pragma once

#include <stdint.h>

enum {
    HD_REGISTER_X19 = 19,
    HD_REGISTER_FP = 29,
    HD_REGISTER_LR = 30,
    HD_REGISTER_SP = 31,
    HD_REGISTER_PC = 32,
    HD_REGISTER_COUNT = 33,
    HD_REGISTER_VG = 46,
};

#define HD_REGISTER_BIT(number) ((uint64_t)1 << (number))

/* Those that a function hands back to its caller unchanged: x19 to x29. */
#define HD_REGISTERS_PRESERVED (HD_REGISTER_BIT(HD_REGISTER_LR) - HD_REGISTER_BIT(HD_REGISTER_X19))

/* Those of a system call on Linux: its number, and its first three arguments. */
#define HD_SYSTEM_CALL_REGISTERS \
    {                            \
        8, 0, 1, 2               \
    }

/* The length of the instruction that makes a system call, and of a hint that a thread spins. */
#define HD_SYSTEM_CALL_LENGTH 4
#define HD_PAUSE_LENGTH 4

typedef struct {
    uintptr_t value[HD_REGISTER_COUNT];
    uint64_t known; /* a bit for each value that means something */
    uint64_t flags; /* only from a signal's context on Linux */
} hd_registers;

/* The words in one of this thread's SVE vectors, or 0. The system's context.c defines it. */
uintptr_t hd_vector_granules(void);

/* A setting of the processor that unwind data may name like a register, or 0. */
static inline uintptr_t hd_register_setting(uint64_t number)
{
    return number == HD_REGISTER_VG ? hd_vector_granules() : 0;
}

__attribute__((always_inline)) static inline void hd_registers_here(hd_registers *registers)
{
    __asm__ volatile("stp x19, x20, [%1, #19*8]\n\t"
                     "stp x21, x22, [%1, #21*8]\n\t"
                     "stp x23, x24, [%1, #23*8]\n\t"
                     "stp x25, x26, [%1, #25*8]\n\t"
                     "stp x27, x28, [%1, #27*8]\n\t"
                     "stp x29, x30, [%1, #29*8]\n\t"
                     "mov x16, sp\n\t"
                     "adr x17, .\n\t"
                     "stp x16, x17, [%1, #31*8]"
                     : "=m"(*registers)
                     : "r"(registers->value)
                     : "x16", "x17");
    registers->known = HD_REGISTER_BIT(HD_REGISTER_COUNT) - HD_REGISTER_BIT(HD_REGISTER_X19);
}
