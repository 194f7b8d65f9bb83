/* What reading another process needs to know about the processor and its system calls. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define HD_THREAD_REGISTERS 32
#define HD_SYSCALL_ARGUMENTS 6

/* DWARF's number for it. */
extern const unsigned hd_stack_pointer_number;

typedef struct {
    uint64_t pc, sp;
    uint64_t values[HD_THREAD_REGISTERS]; /* by DWARF's numbers */
    uint32_t known;                       /* a bit for each value */
} hd_thread_registers;

/* From the kernel's NT_PRSTATUS register set, as ptrace and core files give it. */
bool hd_registers_from_set(const void *set, size_t size, hd_thread_registers *registers);

/* All that is known of a thread that waits in the kernel. `arguments` is NULL outside a call. */
hd_thread_registers hd_registers_from_wait(uint64_t pc, uint64_t sp, const uint64_t *arguments);

typedef enum {
    HD_STOP_ASKED,
    HD_STOP_SIGNAL,
    HD_STOP_JOB_CONTROL
} hd_stop_cause;

/* For a thread in a ptrace stop. Some calls, such as epoll_wait, fail with EINTR after any stop;
 * they are made to go on if heddle is to blame. `registers` comes with what was known before. */
bool hd_registers_of_stopped(pid_t thread, hd_stop_cause cause, hd_thread_registers *registers);

/* Whether a stop would end this call early, with part of its data moved. */
bool hd_stop_cuts_call_short(long number, const uint64_t arguments[HD_SYSCALL_ARGUMENTS]);

typedef bool hd_word_reader(uint64_t address, uint64_t *word, void *context);

/* Leaves a frame that has no unwind data, going by a copy of the code with the pc at `offset`.
 * False, with nothing changed, where that fails or libdw's own guess serves. */
bool hd_step_by_code(const uint8_t *code, size_t size, size_t offset, hd_word_reader *read_word,
                     void *context, hd_thread_registers *registers);

/* A word of a stack, less any signature of pointer authentication. */
uint64_t hd_plain_word(uint64_t word);

#define HD_CALL_SIZE 5

/* Where the direct call in `code` leads, given the address after it; 0 for other code. */
uint64_t hd_call_target(const uint8_t code[HD_CALL_SIZE], uint64_t return_address);

/* The registers that a perf event is to sample, and those that it gives: one word for each bit. */
extern const uint64_t hd_sampled_register_mask;
hd_thread_registers hd_registers_from_sample(const uint64_t *words);
