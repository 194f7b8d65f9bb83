/* Interrupts loops with a timer, and prints for each how many ticks proved a spin, how many of
 * those found a lock, and how many ticks there were. It is built with the prover's own sources. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "inject/threads/waits/code_clues.h"
#include "inject/threads/waits/spin.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>

#define TICKS 50
#define LOOP __attribute__((noinline)) static void

extern const char __ehdr_start[], __etext[];

static hd_spin_setting setting;
static atomic_int ticks, proofs, locks;
static atomic_int word;
static _Atomic unsigned char byte;
static atomic_long counts[4];
static volatile long sink;

bool hd_peek_copy(void *copy, uintptr_t address, size_t size)
{
    memcpy(copy, (const void *)address, size);
    return true;
}

LOOP spins_on_word(void)
{
    while (word)
        continue;
}

LOOP spins_on_bit(void)
{
    while (byte & 4)
        continue;
}

LOOP spins_until_reached(void)
{
    long wanted = sink - 3;
    while (counts[2] < wanted)
        continue;
}

LOOP spins_and_counts(void)
{
    for (int turns = 0; word && turns >= 0; turns++) {
#ifdef __x86_64__
        __asm__ volatile("pause");
#else
        __asm__ volatile("yield");
#endif
    }
}

LOOP spins_for_lock(void)
{
    while (atomic_exchange(&word, 1))
        continue;
}

LOOP works_in_registers(void)
{
    unsigned long one = 1, other = 2;
    while (word)
        one ^= other += one;
    sink = (long)one;
}

LOOP works_in_memory(void)
{
    while (word)
        sink = sink + 1;
}

static void on_tick(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    (void)info;
    hd_registers registers;
    hd_spin spin;
    hd_registers_from_context(&registers, context);
    if (ticks == TICKS)
        return;
    if (hd_thread_spins(&registers, &setting, &spin)) {
        proofs++;
        locks += hd_loop_takes_lock(setting.code, hd_registers_pc(&registers), false);
    }
    if (++ticks < TICKS)
        return;
    counts[2] = 0;
    word = 0;
    byte = 0;
}

static void try_loop(const char *name, void (*loop)(void))
{
    word = 1;
    byte = 6;
    counts[2] = -7;
    proofs = 0;
    locks = 0;
    ticks = 0;
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    loop();
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    printf("%s %d %d %d\n", name, proofs, locks, ticks);
}

#define TRY(loop) try_loop(#loop, loop)

int main(void)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    setting = (hd_spin_setting){.code = {(uintptr_t)__ehdr_start, (uintptr_t)__etext},
                                .stack = {here - 65536, here}};
    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO}, NULL);
    TRY(spins_on_word);
    TRY(spins_on_bit);
    TRY(spins_until_reached);
    TRY(spins_and_counts);
    TRY(spins_for_lock);
    TRY(works_in_registers);
    TRY(works_in_memory);
    return 0;
}
