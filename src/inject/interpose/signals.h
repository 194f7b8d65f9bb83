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

/* At start-up. A later claim of the same signal replaces an earlier one. */
void hd_signal_claim(int signal, hd_claim_kind kind, hd_signal_hook *hook);

/* Has `watcher` see each tick before the sampler does, and claims the signal for `otherwise` if the
 * sampler has not. */
void hd_signals_watch_ticks(void (*watcher)(void *context), hd_signal_hook *otherwise);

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

/* Takes the clocks off HD_TICK_SIGNAL for good, and leaves that signal to the program.
 * Signal-safe, as are the rest. */
void hd_signals_move_ticks(void);

/* After the program has set a small signal stack: has ticks wait while its handlers run there. */
void hd_signals_spare_small_stack(void);

/* These change the real mask, not the program's view of it. */
sigset_t hd_signals_block_all(void);
void hd_signals_restore(const sigset_t *mask);

sigset_t hd_signals_union(const sigset_t *one, const sigset_t *other);
