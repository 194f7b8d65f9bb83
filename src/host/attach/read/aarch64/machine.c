#include "host/attach/read/machine.h"

#include "core/os/a64_decode.h"
#include "core/os/code.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

#define CALL_NUMBER 8 /* the register that holds it */

const unsigned hd_stack_pointer_number = HD_REGISTER_SP;

bool hd_registers_from_set(const void *set, size_t size, hd_thread_registers *registers)
{
    struct user_regs_struct r;
    if (size != sizeof r)
        return false;
    memcpy(&r, set, sizeof r);
    *registers = (hd_thread_registers){r.pc, r.sp, {[HD_REGISTER_SP] = r.sp}, UINT32_MAX};
    memcpy(registers->values, r.regs, sizeof r.regs);
    registers->values[HD_REGISTER_LR] = hd_plain_word(r.regs[HD_REGISTER_LR]);
    return true;
}

hd_thread_registers hd_registers_from_wait(uint64_t pc, uint64_t sp, const uint64_t *arguments)
{
    hd_thread_registers registers = {pc, sp, {[HD_REGISTER_SP] = sp}, 1u << HD_REGISTER_SP};
    for (int i = 0; arguments && i < HD_SYSCALL_ARGUMENTS; i++) {
        registers.values[i] = arguments[i];
        registers.known |= 1u << i;
    }
    return registers;
}

/* By the time of a stop the kernel has forgotten the call, and its result has overwritten the first
 * argument. So it is made again only with the arguments that were seen while the thread waited. */
static bool was_cut_short(pid_t thread, const struct user_regs_struct *r,
                          const hd_thread_registers *waiting)
{
    if (!(waiting->known & 1) || (long)r->regs[0] != -EINTR || r->regs[CALL_NUMBER] == SYS_close ||
        memcmp(&r->regs[1], &waiting->values[1], (HD_SYSCALL_ARGUMENTS - 1) * sizeof *r->regs) != 0)
        return false;
    return (uint32_t)ptrace(PTRACE_PEEKTEXT, thread, (void *)(r->pc - HD_A64_SIZE), NULL) ==
           HD_A64_SVC;
}

bool hd_registers_of_stopped(pid_t thread, hd_stop_cause cause, hd_thread_registers *registers)
{
    struct user_regs_struct r;
    const hd_thread_registers waiting = *registers;
    struct iovec set = {&r, sizeof r};
    if (ptrace(PTRACE_GETREGSET, thread, (void *)NT_PRSTATUS, &set) != 0 ||
        !hd_registers_from_set(&r, set.iov_len, registers))
        return false;
    if (cause == HD_STOP_ASKED && was_cut_short(thread, &r, &waiting)) {
        r.regs[0] = waiting.values[0];
        r.pc -= HD_A64_SIZE;
        ptrace(PTRACE_SETREGSET, thread, (void *)NT_PRSTATUS, &set);
    }
    return true;
}

static bool knows(const hd_thread_registers *registers, int number)
{
    return registers->known >> number & 1;
}

/* libdw would take the frame record for the top of the frame, and lose the callers. */
bool hd_step_by_code(const uint8_t *code, size_t size, size_t offset, hd_word_reader *read_word,
                     void *context, hd_thread_registers *registers)
{
    uintptr_t start = (uintptr_t)code;
    hd_frame_layout layout;
    if (!hd_code_layout((hd_address_range){start, start + size}, start + offset, &layout))
        return false;
    int base = layout.from_fp ? HD_REGISTER_FP : HD_REGISTER_SP;
    uint64_t cfa = registers->values[base] + layout.cfa_offset;
    uint64_t pc = registers->values[HD_REGISTER_LR], fp = registers->values[HD_REGISTER_FP];
    if (!knows(registers, base) ||
        !(layout.return_depth ? read_word(cfa - layout.return_depth, &pc, context)
                              : knows(registers, HD_REGISTER_LR)) ||
        (layout.saved_depth[0] && !read_word(cfa - layout.saved_depth[0], &fp, context)))
        return false;
    uint32_t has_fp = layout.saved_depth[0] || knows(registers, HD_REGISTER_FP);
    *registers = hd_registers_from_wait(pc, cfa, NULL);
    registers->values[HD_REGISTER_FP] = fp;
    registers->known |= has_fp << HD_REGISTER_FP;
    return true;
}

uint64_t hd_plain_word(uint64_t word)
{
    return hd_plain_return_address(word);
}

uint64_t hd_call_target(const uint8_t code[HD_CALL_SIZE], uint64_t return_address)
{
    uint32_t word;
    memcpy(&word, code + HD_CALL_SIZE - sizeof word, sizeof word);
    hd_a64_instruction call = hd_a64_decode_word(word, return_address - sizeof word);
    return call.kind == HD_A64_CALL ? (uint64_t)call.value : 0;
}

/* x0 to x30, sp and pc. */
const uint64_t hd_sampled_register_mask = (UINT64_C(2) << HD_THREAD_REGISTERS) - 1;

hd_thread_registers hd_registers_from_sample(const uint64_t *words)
{
    hd_thread_registers registers = {
        .pc = words[HD_THREAD_REGISTERS], .sp = words[HD_REGISTER_SP], .known = UINT32_MAX};
    memcpy(registers.values, words, sizeof registers.values);
    registers.values[HD_REGISTER_LR] = hd_plain_word(words[HD_REGISTER_LR]);
    return registers;
}
