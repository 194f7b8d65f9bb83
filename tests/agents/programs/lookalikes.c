/* Real work in loops that resemble waits, beside a second thread. Each runs for 50 ms. */
#include "blame/programs/work.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <unistd.h>

#define COUNT 4096
#define LOOKALIKE __attribute__((noinline)) static void

static atomic_int stage, held, lock, total;
static void *ring[COUNT];
static unsigned char text[COUNT];
static volatile uintptr_t sink;

LOOKALIKE chase_pointers(int own)
{
    void **link = ring;
    while (stage == own)
        link = *link;
    sink = (uintptr_t)link;
}

LOOKALIKE search(int own)
{
    while (stage == own) {
        const volatile unsigned char *next = text;
        while (!*next)
            next++;
    }
}

LOOKALIKE count_turns(int own)
{
    uintptr_t turns = 0;
    while (stage == own)
        turns++;
    sink = turns;
}

LOOKALIKE mix_bits(int own)
{
    uintptr_t one = 1, other = 2;
    while (stage == own)
        one ^= other += one;
    sink = one;
}

LOOKALIKE pass_open_gate(int own)
{
    for (uintptr_t i = 0; stage == own; i++) {
        sink = i / (sink | 1);
        while (held)
            continue;
    }
}

LOOKALIKE take_free_lock(int own)
{
    while (stage == own) {
        while (atomic_exchange(&lock, 1))
            continue;
        atomic_store_explicit(&lock, 0, memory_order_release);
    }
}

LOOKALIKE add_atomically(int own)
{
    while (stage == own) {
        for (int old = total; !atomic_compare_exchange_weak(&total, &old, old ^ 5);)
            continue;
    }
}

LOOKALIKE yield_politely(int own)
{
    while (stage == own) {
        for (volatile int turn = 0; turn < 50000; turn = turn + 1)
            continue;
        sched_yield();
    }
}

static void (*const loops[])(int own) = {chase_pointers, search,         count_turns,
                                         mix_bits,       pass_open_gate, take_free_lock,
                                         add_atomically, yield_politely};
#define LOOPS ((int)(sizeof loops / sizeof *loops))

static void *worker(void *unused)
{
    for (int own = 0; own < LOOPS; own++)
        loops[own](own);
    return unused;
}

int main(void)
{
    for (int i = 0; i < COUNT; i++)
        ring[i] = &ring[(i + 67) % COUNT];
    text[COUNT - 1] = 1;
    pthread_t thread;
    clockid_t clock;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_getcpuclockid(thread, &clock);
    for (; stage < LOOPS; stage++) {
        for (double end = seconds_of(clock) + 0.05; seconds_of(clock) < end;)
            usleep(5000);
    }
    return pthread_join(thread, NULL);
}
