/* Reads the context that Linux hands to a signal handler on x86-64. */
#include "core/os/registers.h"

#include <string.h>
#include <ucontext.h>

#define RED_ZONE_BYTES 128
#define XSAVE_ALIGNMENT 64

void hd_registers_from_context(hd_registers *registers, const void *ucontext)
{
    static const uint8_t place[HD_REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    const greg_t *saved = ((const ucontext_t *)ucontext)->uc_mcontext.gregs;
#pragma GCC unroll 17
    for (int number = 0; number < HD_REGISTER_COUNT; number++)
        registers->value[number] = (uintptr_t)saved[place[number]];
    registers->known = HD_REGISTER_BIT(HD_REGISTER_COUNT) - 1;
    registers->flags = (uint64_t)saved[REG_EFL];
}

/* The kernel describes the extended state in the spare bytes that end the legacy area. */
static uint16_t widest_vector_bits(const struct _libc_fpstate *state)
{
    enum {
        YMM_STATE = 1 << 2,
        ZMM_STATE = 1 << 6
    };
    struct _fpx_sw_bytes extended;
    memcpy(&extended, (const char *)(state + 1) - sizeof extended, sizeof extended);
    uint64_t features = extended.magic1 == FP_XSTATE_MAGIC1 ? extended.xstate_bv : 0;
    return features & ZMM_STATE ? 512 : features & YMM_STATE ? 256 : 128;
}

/* The flags are sticky, and the program may read them, so they are never cleared. */
hd_vector_state hd_context_vector_state(const void *ucontext)
{
    enum {
        DENORMAL_OPERAND = 1 << 1,
        UNDERFLOW = 1 << 4,
        DENORMALS_ARE_ZERO = 1 << 6,
        FLUSH_TO_ZERO = 1 << 15
    };
    const struct _libc_fpstate *state = ((const ucontext_t *)ucontext)->uc_mcontext.fpregs;
    hd_vector_state vectors = {.widest_bits = state ? widest_vector_bits(state) : 0};
    if (!state || !((state->mxcsr & (DENORMAL_OPERAND | DENORMALS_ARE_ZERO)) == DENORMAL_OPERAND ||
                    (state->mxcsr & (UNDERFLOW | FLUSH_TO_ZERO)) == UNDERFLOW))
        return vectors;
    for (unsigned number = 0; number < 16; number++) {
        const uint32_t *words = state->_xmm[number].element;
        for (unsigned lane = 0; lane < 4; lane++) {
            uint32_t size = words[lane] << 1;
            bool is_float = size && !(size >> 24);
            bool is_double = lane % 2 && (size || words[lane - 1]) && !(size >> 21);
            vectors.denormal_any[0] |= is_float << number;
            vectors.denormal_any[1] |= is_double << number;
            vectors.denormal_first[0] |= (is_float && lane == 0) << number;
            vectors.denormal_first[1] |= (is_double && lane == 1) << number;
        }
    }
    return vectors;
}

bool hd_context_follows_syscall(const void *ucontext)
{
    /* The syscall instruction leaves the return address in rcx and the flags in r11. */
    const greg_t *saved = ((const ucontext_t *)ucontext)->uc_mcontext.gregs;
    return saved[REG_RCX] == saved[REG_RIP] && saved[REG_R11] == saved[REG_EFL];
}

bool hd_context_may_follow_fault(const void *ucontext)
{
    /* The processor sets the resume flag for an instruction that is to be tried again. */
    enum {
        RESUME_FLAG = 1 << 16
    };
    return ((const ucontext_t *)ucontext)->uc_mcontext.gregs[REG_EFL] & RESUME_FLAG;
}

/* A shadow stack would refuse the return from the moved frame. Without one this is a no-op. */
static bool has_shadow_stack(void)
{
    uint64_t pointer = 0;
    __asm__ volatile(".byte 0xf3, 0x48, 0x0f, 0x1e, 0xc8" : "+a"(pointer)); /* rdsspq %rax */
    return pointer;
}

/* The frame is the return address, the context, the details and the floating-point state, and it
 * reaches the top of the signal stack. Its only pointer is that to the floating-point state. */
void hd_context_leave_signal_stack(hd_moved_handler *handler, siginfo_t *info, void *ucontext,
                                   const void *cfa)
{
    const ucontext_t *context = ucontext;
    uintptr_t base = (uintptr_t)context->uc_stack.ss_sp, size = context->uc_stack.ss_size;
    uintptr_t start = (uintptr_t)ucontext - sizeof(uintptr_t), end = base + size;
    uintptr_t sp = (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
    uintptr_t state = (uintptr_t)context->uc_mcontext.fpregs;
    /* Another handler may have called this one as a function. */
    if (cfa != ucontext || start - base >= size || sp - base <= size ||
        state - start >= end - start || has_shadow_stack())
        return;
    uintptr_t shift = (sp - RED_ZONE_BYTES - end) & -(uintptr_t)XSAVE_ALIGNMENT;
    memcpy((void *)(start + shift), (const void *)start, end - start);
    ucontext_t *moved = (ucontext_t *)((uintptr_t)ucontext + shift);
    moved->uc_mcontext.fpregs = (fpregset_t)(state + shift);
    __asm__ volatile("mov %0, %%rsp; jmp *%1"
                     :
                     : "r"(start + shift), "r"(handler), "D"(info->si_signo),
                       "S"((uintptr_t)info + shift), "d"(moved)
                     : "memory");
}
