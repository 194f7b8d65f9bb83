#include "host/attach/read/machine.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

#define DWARF_SP 7
#define DWARF_PC 16
#define CALL_OPCODE 0xe8

/* The kernel's ERESTARTNOHAND. It never reaches the program. */
#define RESTART_UNLESS_HANDLED 514

const unsigned hd_stack_pointer_number = DWARF_SP;

bool hd_registers_from_set(const void *set, size_t size, hd_thread_registers *registers)
{
    struct user_regs_struct r;
    if (size != sizeof r)
        return false;
    memcpy(&r, set, sizeof r);
    *registers =
        (hd_thread_registers){r.rip,
                              r.rsp,
                              {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9,
                               r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip},
                              (2u << DWARF_PC) - 1};
    return true;
}

hd_thread_registers hd_registers_from_wait(uint64_t pc, uint64_t sp, const uint64_t *arguments)
{
    static const int holders[HD_SYSCALL_ARGUMENTS] = {5, 4, 1, 10, 8, 9}; /* rdi, rsi, rdx, ... */
    hd_thread_registers registers = {
        pc, sp, {[DWARF_SP] = sp, [DWARF_PC] = pc}, 1u << DWARF_SP | 1u << DWARF_PC};
    for (int i = 0; arguments && i < HD_SYSCALL_ARGUMENTS; i++) {
        registers.values[holders[i]] = arguments[i];
        registers.known |= 1u << holders[i];
    }
    return registers;
}

bool hd_registers_of_stopped(pid_t thread, hd_stop_cause cause, hd_thread_registers *registers)
{
    struct user_regs_struct r;
    struct iovec set = {&r, sizeof r};
    if (ptrace(PTRACE_GETREGSET, thread, (void *)NT_PRSTATUS, &set) != 0 ||
        !hd_registers_from_set(&r, set.iov_len, registers))
        return false;
    /* close has freed its descriptor even when it fails. */
    long call = (long)r.orig_rax;
    if (cause != HD_STOP_JOB_CONTROL && call >= 0 && call != SYS_close && (long)r.rax == -EINTR)
        ptrace(PTRACE_POKEUSER, thread, (void *)offsetof(struct user_regs_struct, rax),
               (void *)-RESTART_UNLESS_HANDLED);
    return true;
}

bool hd_step_by_code(const uint8_t *code, size_t size, size_t offset, hd_word_reader *read_word,
                     void *context, hd_thread_registers *registers)
{
    (void)code, (void)size, (void)offset, (void)read_word, (void)context, (void)registers;
    return false; /* the vDSO and the PLT have unwind data */
}

uint64_t hd_plain_word(uint64_t word)
{
    return word;
}

uint64_t hd_call_target(const uint8_t code[HD_CALL_SIZE], uint64_t return_address)
{
    int32_t distance;
    memcpy(&distance, code + 1, sizeof distance);
    return code[0] == CALL_OPCODE ? return_address + distance : 0;
}

/* ax, bx, cx, dx, si, di, bp, sp and ip, then r8 to r15. */
const uint64_t hd_sampled_register_mask = 0xff01ff;

hd_thread_registers hd_registers_from_sample(const uint64_t *words)
{
    static const int holders[] = {0, 3, 2,  1,  4,  5,  6,  DWARF_SP, DWARF_PC,
                                  8, 9, 10, 11, 12, 13, 14, 15};
    hd_thread_registers registers = {.known = (2u << DWARF_PC) - 1};
    for (size_t i = 0; i < sizeof holders / sizeof *holders; i++)
        registers.values[holders[i]] = words[i];
    registers.pc = registers.values[DWARF_PC];
    registers.sp = registers.values[DWARF_SP];
    return registers;
}
