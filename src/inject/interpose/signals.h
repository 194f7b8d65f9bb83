/* Shares signals with the program, which goes on seeing the handlers and masks that it set. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Runs with all signals blocked, on the thread's signal stack. Returns true if the signal is dealt
 * with; otherwise it goes on to the program's handler, or has its default effect. */
typedef bool hd_signal_hook(int signal, siginfo_t *info, void *context);

typedef enum {
    HD_CLAIM_ALWAYS,  /* in front of whatever the program installs */
    HD_CLAIM_DEFAULT, /* only while the program leaves the signal's default action */
    HD_CLAIM_FAULT,   /* like ALWAYS, unless the program ignores the signal */
} hd_claim_kind;

/* At start-up. A later claim of the same signal replaces an earlier one. Without a hook, a claim
 * only has the last checkpoint written before the signal kills. */
void hd_signal_claim(int signal, hd_claim_kind kind, hd_signal_hook *hook);

/* Has `watcher` see each tick before the sampler does, and claims the signal for `otherwise` if the
 * sampler has not. */
void hd_signals_watch_ticks(void (*watcher)(void *context), hd_signal_hook *otherwise);

/* `move` is called once the program has a handler for HD_TICK_SIGNAL, and must take the clocks off
 * that signal for good. `stop` must close those that the monitor has left. */
void hd_signals_on_tick_change(void (*move)(void), void (*stop)(void));

/* Once the monitor has ended: stops the ticks, and puts the program's actions in place of all
 * claims. */
void hd_signals_give_back(void);

/* Is told what claimed signals do to the program. Set it before any claim of the kind FAULT. */
typedef struct {
    /* Around the program's handler of such a signal, which may cure the fault, end the process, or
     * raise the signal anew. */
    void (*before_handler)(const siginfo_t *info, const void *context);
    void (*after_handler)(const siginfo_t *info, const void *context, bool still_handled);
    /* The signal is about to kill the process. */
    void (*before_death)(int signal, const siginfo_t *info, const void *context);
} hd_signal_observer;
extern const hd_signal_observer *hd_signal_observer_in_use;

/* For a claimed signal: does what signal() does, with these flags of sigaction. */
typedef void (*hd_signal_handler)(int signal);
bool hd_signal_is_claimed(int signal);
hd_signal_handler hd_signal_set_handler(int signal, hd_signal_handler handler, int flags);

/* What the program has set for any signal: a function, SIG_DFL or SIG_IGN. Signal-safe. */
hd_signal_handler hd_signal_handler_of(int signal);
/* Is this fault an overflow of the calling thread's stack? Signal-safe. */
bool hd_signal_is_overflow(const siginfo_t *info, const void *context);

/* The program's action for each claimed signal, in whose place the kernel has heddle's. */
extern const struct sigaction *hd_claimed_actions[NSIG];

/* Looks up kill and killpg, whose first call may come from a signal handler. */
void hd_signals_find_senders(void);
