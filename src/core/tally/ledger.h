/* Decides how much time each sample of one thread stands for. Signal-safe. One user at a time.
 *
 * The clocks say exactly how long the thread has been on and off a processor. Samples say where.
 * Time is owed until a sample of its own kind claims it, so that a sleep or a system call between
 * two ticks is not charged to the code that happens to follow, and the sum stays exact. */
#pragma once

#include "core/os/task.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t time_ns, cpu_ns;
    uint64_t kernel_ns; /* the part of cpu_ns that is known to have been in the kernel */
} hd_weight;

/* Recent waits for a processor of one kind. Older ones fade. */
typedef struct {
    uint64_t time_ns, count;
} hd_wait_history;

/* Waiting for a processor, as the kernel counts it. */
typedef struct {
    uint64_t seen_ns, seen_at_cpu_ns;
    int64_t unexplained_ns; /* negative while samples have claimed waits that are not yet counted */
    bool is_stale;          /* the count has grown in time that is not measured */
    bool barely_ran;        /* between the last two readings */
    hd_switches explained;
    hd_wait_history after_preemption, after_sleep;
} hd_queueing;

typedef struct {
    uint64_t seen_wall_ns, seen_cpu_ns;
    uint64_t counted_wall_ns; /* later than seen_wall_ns after punctual ticks */
    uint64_t advanced_ns;     /* processor time that they gave, and the clock has yet to confirm */
    uint64_t last_tick_ns;
    uint64_t cpu_owed_ns;
    uint64_t kernel_owed_ns; /* ticks that the precise clock dropped */
    int64_t off_owed_ns;     /* off a processor; the two clocks may briefly disagree */
    int64_t off_lately_ns;   /* the part of it since the last tick */
    int64_t runnable_ns;     /* seen runnable, less the time claimed for that */
    uint64_t preempted_owed_ns, yielded_owed_ns; /* taken out of off_owed_ns, as no sleep */
    hd_switches switches;                        /* at the last tick that asked */
    hd_queueing queueing;
    uint32_t kernel_credit; /* coarse ticks left before the kernel counts as rarely seen */
} hd_ledger;

/* Forgets all that is owed. */
void hd_ledger_reset(hd_ledger *ledger, uint64_t wall_ns, uint64_t cpu_ns);

/* Passes over the time since the last look. What was owed before stays owed. */
void hd_ledger_skip(hd_ledger *ledger, uint64_t wall_ns, uint64_t cpu_ns);

/* Call this or the next before each claim. */
void hd_ledger_advance(hd_ledger *ledger, uint64_t wall_ns, uint64_t cpu_ns);

/* A tick of the precise clock. If it comes one period after the last, the thread ran all along,
 * which spares the system call for its clock; the next reading settles any difference. Returns
 * false, having advanced nothing, if the tick is not so punctual or a difference is still unpaid.
 */
bool hd_ledger_advance_by_tick(hd_ledger *ledger, uint64_t wall_ns, uint64_t period_ns);

/* A tick in user code. `switches` gives the thread's counts: if it has not slept since the last
 * tick, the thread was off a processor only because others had it, and that time is claimed. */
hd_weight hd_ledger_claim_user(hd_ledger *ledger, uint64_t period_ns,
                               hd_switches (*switches)(void));

/* Beside the precise clock, the coarse one finds system calls and page faults. Its ticks go to one
 * of these. */
hd_weight hd_ledger_claim_kernel(hd_ledger *ledger, uint64_t period_ns,
                                 hd_switches (*switches)(void));
void hd_ledger_note_no_kernel(hd_ledger *ledger);

/* On a shared processor the coarse clock can miss a thread for long. Returns the time in the kernel
 * that has piled up beyond what chance leaves owed, and that would go to much later code. */
hd_weight hd_ledger_claim_overdue_kernel(hd_ledger *ledger);

/* Without the coarse clock: the periods that have ended with no tick, and so in the kernel. If the
 * caller is a tick, `ticked` is true, and the last period is left for that tick. */
hd_weight hd_ledger_claim_dropped(hd_ledger *ledger, uint64_t period_ns, bool ticked);

/* Up to `cpu_ns` of the time on a processor, which no tick is going to claim. */
hd_weight hd_ledger_claim_cpu(hd_ledger *ledger, uint64_t cpu_ns);

/* The thread has just yielded its processor for `yielded_ns`. That time is kept from the ticks,
 * and is claimed here whenever it has added up to a period. */
hd_weight hd_ledger_claim_yielded(hd_ledger *ledger, uint64_t yielded_ns, uint64_t period_ns);

/* A call has ended whose samples fall short of its measured time by `lacking_ns`. Ticks are fair
 * to time on a processor, so that is claimed only if more than a period is missing. */
hd_weight hd_ledger_claim_lacking(hd_ledger *ledger, uint64_t lacking_ns, uint64_t period_ns);

/* A tick cannot tell waiting for a processor from sleep if the thread did both. So the monitor
 * passes on the kernel's count of such waiting. True if enough of it is unexplained to be worth a
 * call of the next function. */
bool hd_ledger_note_queued(hd_ledger *ledger, uint64_t queued_ns);

/* `switches` leaves out a sleep that has not ended, since its wait is still to come.
 * Keeps the waiting that followed preemptions for the next tick. The rest is claimed if
 * `may_claim`: the thread had been woken but was still in the call in which it slept, or it was in
 * a loop that yields and runs too little for a tick. */
typedef struct {
    uint64_t woken_ns, yielding_ns;
} hd_queued_time;
hd_queued_time hd_ledger_explain_queued(hd_ledger *ledger, hd_switches switches, bool may_claim);

/* No tick: the thread is still where it was preempted. Its time on a processor stays owed. */
hd_weight hd_ledger_claim_preempted(hd_ledger *ledger, hd_switches (*switches)(void));

/* Without clocks that tick: the thread was last looked at `interval_ns` ago, and is now runnable.
 * The intervals of such looks add up to its time on a processor and waiting for one, so what they
 * hold beyond the first is claimed as the second. */
hd_weight hd_ledger_claim_runnable(hd_ledger *ledger, uint64_t interval_ns);

/* The monitor, which last looked `interval_ns` ago, sees the thread asleep. */
hd_weight hd_ledger_claim_blocked(hd_ledger *ledger, uint64_t interval_ns);

/* Part of such a claim has proved too much for the place that it was made for. */
void hd_ledger_give_back_blocked(hd_ledger *ledger, uint64_t time_ns);

/* The monitor sees that the thread has not woken since the last look. */
hd_weight hd_ledger_claim_still_blocked(hd_ledger *ledger);

/* Time off a processor that has grown far past what chance leaves owed, as when the process was
 * stopped. Later sleeps would be paid it. */
hd_weight hd_ledger_claim_unseen(hd_ledger *ledger, uint64_t interval_ns);

/* All that is still owed, as a thread ends. */
hd_weight hd_ledger_claim_all_running(hd_ledger *ledger);
hd_weight hd_ledger_claim_all_blocked(hd_ledger *ledger);
