/* Handlers: the wrappers of sigaction, signal and sigaltstack, and the dispatch of claimed signals.
 */
#include "inject/interpose/signals.h"

#include "core/base/attributes.h"
#include "core/os/crash_handler.h"
#include "core/os/registers.h"
#include "core/os/ticker.h"
#include "inject/interpose/kills.h"
#include "inject/interpose/signal_masks.h"
#include "inject/interpose/signal_stack.h"
#include "inject/runtime/checkpointer.h"
#include "inject/runtime/next.h"
#include "inject/runtime/process.h"
#include "inject/runtime/real_calls.h"
#include "inject/runtime/thread.h"

#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

#define STANDARD_SIGNALS 32
#define ROOMY_STACK_BYTES (256 << 10)
/* A stack of the program's own that is this large is taken to have room for a tick besides. */
#define AMPLE_BYTES (64 << 10)

typedef struct {
    hd_signal_hook *hook;
    hd_claim_kind kind;
    struct sigaction program;
} claim;

const hd_signal_observer *hd_signal_observer_in_use;

static claim claims[STANDARD_SIGNALS];
static void (*_Atomic tick_watcher)(void *context);
static void (*move_ticks)(void), (*stop_ticks)(void);
static _Atomic bool has_small_stack;
static _Atomic int held_back[NSIG]; /* what was added to the mask of each handler */

HD_DEFINE_WRAPPED(sigaction)
HD_DEFINE_WRAPPED(signal)
HD_DEFINE_WRAPPED(kill)
HD_DEFINE_WRAPPED(killpg)
HD_DEFINE_WRAPPED(sigaltstack)

static claim *claim_of(int signal)
{
    return signal > 0 && signal < STANDARD_SIGNALS && hd_claimed_actions[signal] ? &claims[signal]
                                                                                 : NULL;
}

bool hd_signal_is_claimed(int signal)
{
    return claim_of(signal);
}

static bool is_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static bool carries_ticks(int signal)
{
    return signal == HD_TICK_SIGNAL || signal == HD_SPARE_TICK_SIGNAL;
}

/* A tick on top of this handler could overrun its stack. One with SA_NODEFER may leave by longjmp,
 * which would keep ticks blocked. Returns the signal to add to its mask, or 0. */
static int tick_to_hold_back(const struct sigaction *action)
{
    int tick = claim_of(HD_SPARE_TICK_SIGNAL) ? HD_SPARE_TICK_SIGNAL : HD_TICK_SIGNAL;
    bool is_at_risk = has_small_stack && is_handler(action) &&
                      (action->sa_flags & (SA_ONSTACK | SA_NODEFER)) == SA_ONSTACK;
    return is_at_risk && claim_of(tick) && !sigismember(&action->sa_mask, tick) ? tick : 0;
}

static void call_program(claim *claimed, int signal, siginfo_t *info, ucontext_t *context)
{
    struct sigaction action = claimed->program;
    if (action.sa_flags & SA_RESETHAND)
        claimed->program.sa_handler = SIG_DFL;
    sigset_t mask = hd_signals_union(&context->uc_sigmask, &action.sa_mask);
    if (!(action.sa_flags & SA_NODEFER))
        sigaddset(&mask, signal);
    int tick = tick_to_hold_back(&action);
    if (tick)
        sigaddset(&mask, tick);
    hd_signals_restore(&mask);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(signal, info, context);
    else
        action.sa_handler(signal);
}

static void die_of(int signal, const siginfo_t *info, void *context)
{
    if (hd_signal_observer_in_use)
        hd_signal_observer_in_use->before_death(signal, info, context);
    hd_checkpointer_end(HD_ENDING_SIGNAL, signal);
    next_sigaction()(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    hd_crash_handler_pass_on(info, context);
}

/* Without heddle's signal stack, the kernel would have found no room to run the handler. */
static bool handler_has_no_stack(const claim *claimed, const siginfo_t *info, void *context)
{
    hd_registers registers;
    hd_registers_from_context(&registers, context);
    return (hd_signal_is_overflow(info, context) ||
            !hd_peek_readable(hd_registers_sp(&registers))) &&
           (!(claimed->program.sa_flags & SA_ONSTACK) || !hd_signal_stack_is_programs());
}

static void run_handler(int signal, siginfo_t *info, void *context)
{
    claim *claimed = &claims[signal];
    if (claimed->kind == HD_CLAIM_FAULT)
        hd_signal_observer_in_use->before_handler(info, context);
    call_program(claimed, signal, info, context);
    if (claimed->kind == HD_CLAIM_FAULT)
        hd_signal_observer_in_use->after_handler(info, context, is_handler(&claimed->program));
}

/* Without heddle the handler would have the rest of the thread's stack. Where that is small, the
 * signal stack serves it better, and has room for heddle's frames too. */
static bool belongs_on_thread_stack(const claim *claimed, const void *context)
{
    hd_registers registers;
    hd_registers_from_context(&registers, context);
    uintptr_t sp = hd_registers_sp(&registers);
    const hd_thread *self = hd_thread_self;
    return self && sp < self->stack.high && sp > self->stack.low + ROOMY_STACK_BYTES &&
           !(claimed->program.sa_flags & SA_ONSTACK && hd_signal_stack_is_programs());
}

static void dispatch(int signal, siginfo_t *info, void *context)
{
    claim *claimed = &claims[signal];
    int kept_errno = errno;
    if (carries_ticks(signal) && tick_watcher)
        tick_watcher(context);
    bool dealt_with = claimed->hook && claimed->hook(signal, info, context);
    errno = kept_errno;
    if (dealt_with)
        return;
    if (!is_handler(&claimed->program)) {
        if (claimed->program.sa_handler == SIG_DFL && !carries_ticks(signal))
            die_of(signal, info, context);
    } else if (claimed->kind == HD_CLAIM_FAULT && handler_has_no_stack(claimed, info, context)) {
        die_of(signal, info, context);
    } else {
        if (belongs_on_thread_stack(claimed, context))
            hd_context_leave_signal_stack(run_handler, info, context, __builtin_dwarf_cfa());
        run_handler(signal, info, context);
    }
}

static int real_sigaction(int signal, const struct sigaction *action, struct sigaction *old)
{
    if (!has_small_stack || signal <= 0 || signal >= NSIG)
        return next_sigaction()(signal, action, old);
    int was_added = held_back[signal], tick = action ? tick_to_hold_back(action) : 0;
    struct sigaction wider;
    if (tick) {
        wider = *action;
        sigaddset(&wider.sa_mask, tick);
    }
    int result = next_sigaction()(signal, tick ? &wider : action, old);
    if (result == 0 && action && hd_process_owns_segment())
        held_back[signal] = tick;
    if (result == 0 && old && was_added)
        sigdelset(&old->sa_mask, was_added);
    return result;
}

static int install(int signal, const claim *claimed, const struct sigaction *program)
{
    if ((claimed->kind == HD_CLAIM_DEFAULT && program->sa_handler != SIG_DFL) ||
        (claimed->kind == HD_CLAIM_FAULT && program->sa_handler == SIG_IGN))
        return real_sigaction(signal, program, NULL);
    sigset_t all;
    sigfillset(&all);
    int flags = is_handler(program) ? program->sa_flags & SA_RESTART : SA_RESTART;
    return hd_crash_handler_install(next_sigaction(), signal, dispatch, &all, flags, NULL);
}

static int read_program_action(int signal, struct sigaction *action)
{
    int result = real_sigaction(signal, NULL, action);
    if (result == 0 && action->sa_sigaction == dispatch)
        *action = claims[signal].program;
    return result;
}

static void take(int signal, hd_claim_kind kind, hd_signal_hook *hook)
{
    claim claimed = {.hook = hook, .kind = kind};
    if (read_program_action(signal, &claimed.program) != 0)
        return;
    claims[signal] = claimed;
    hd_claimed_actions[signal] = &claims[signal].program;
    install(signal, &claimed, &claimed.program);
}

static void make_way_for(int signal, const struct sigaction *program)
{
    if (signal != HD_TICK_SIGNAL || !is_handler(program) ||
        claims[HD_SPARE_TICK_SIGNAL].hook == claims[signal].hook)
        return;
    take(HD_SPARE_TICK_SIGNAL, HD_CLAIM_ALWAYS, claims[signal].hook);
    if (move_ticks)
        move_ticks();
    hd_signals_stop_pretending();
}

void hd_signals_on_tick_change(void (*move)(void), void (*stop)(void))
{
    move_ticks = move;
    stop_ticks = stop;
}

void hd_signals_give_back(void)
{
    if (stop_ticks)
        stop_ticks();
    for (int signal = 1; signal < STANDARD_SIGNALS; signal++) {
        struct sigaction program;
        if (claim_of(signal) && read_program_action(signal, &program) == 0)
            next_sigaction()(signal, &program, NULL);
        hd_claimed_actions[signal] = NULL;
    }
    hd_signals_stop_pretending();
}

void hd_signals_find_senders(void)
{
    next_kill();
    next_killpg();
}

void hd_signal_claim(int signal, hd_claim_kind kind, hd_signal_hook *hook)
{
    next_signal();
    take(signal, kind, hook);
    make_way_for(signal, &claims[signal].program);
}

void hd_signals_watch_ticks(void (*watcher)(void *context), hd_signal_hook *otherwise)
{
    tick_watcher = watcher;
    if (!claim_of(HD_TICK_SIGNAL))
        hd_signal_claim(HD_TICK_SIGNAL, HD_CLAIM_ALWAYS, otherwise);
}

/* Has ticks wait while the program's handlers run on the small signal stack that it has set. */
static void spare_small_stack(void)
{
    if (!hd_process_owns_segment() || atomic_exchange(&has_small_stack, true))
        return;
    int kept_errno = errno;
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction action;
        if (real_sigaction(signal, NULL, &action) == 0 && tick_to_hold_back(&action))
            real_sigaction(signal, &action, NULL);
    }
    errno = kept_errno;
}

HD_EXPORT int HD_WRAPPER(sigaltstack)(const stack_t *stack, stack_t *old)
{
    bool is_small = stack && !(stack->ss_flags & SS_DISABLE) && stack->ss_size < AMPLE_BYTES;
    int result = hd_signal_stack_exchange(stack, old);
    if (result == 0 && is_small)
        spare_small_stack();
    return result;
}

HD_EXPORT int HD_WRAPPER(sigaction)(int signal, const struct sigaction *action,
                                    struct sigaction *old)
{
    claim *claimed = claim_of(signal);
    if (!claimed)
        return real_sigaction(signal, action, old);
    if (action && hd_process_owns_segment())
        make_way_for(signal, action);
    sigset_t kept = hd_signals_block_all();
    struct sigaction previous;
    int result = read_program_action(signal, &previous);
    /* The child of a vfork must leave its parent's claims alone. */
    if (result == 0 && action && !hd_process_owns_segment()) {
        result = next_sigaction()(signal, action, NULL);
    } else if (result == 0 && action) {
        claimed->program = *action;
        result = install(signal, claimed, action);
    }
    if (result == 0 && old)
        *old = previous;
    hd_signals_restore(&kept);
    return result;
}

hd_signal_handler hd_signal_set_handler(int signal, hd_signal_handler handler, int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, old;
    if (!(flags & SA_NODEFER))
        sigaddset(&action.sa_mask, signal);
    return HD_WRAPPER(sigaction)(signal, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

HD_EXPORT hd_signal_handler HD_WRAPPER(signal)(int number, hd_signal_handler handler)
{
    if (!claim_of(number) || handler == SIG_ERR)
        return next_signal()(number, handler);
    if (carries_ticks(number))
        return hd_signal_set_handler(number, handler, SA_RESTART);
    /* Only libc knows what siginterrupt has asked for, so it chooses the flags. */
    struct sigaction old, chosen;
    read_program_action(number, &old);
    next_signal()(number, handler);
    read_program_action(number, &chosen);
    HD_WRAPPER(sigaction)(number, &chosen, NULL);
    return old.sa_handler;
}

/* Bare, a thread that sends its own process a fatal signal never runs on. Here another thread may
 * take the signal and still be writing the checkpoint, so the sender takes one too. */
HD_EXPORT int HD_WRAPPER(kill)(pid_t target, int signal)
{
    struct sigaction action;
    sigset_t blocked;
    bool ends_caller = claim_of(signal) && !carries_ticks(signal) &&
                       (target == getpid() || target == 0 || target == -getpgrp()) &&
                       read_program_action(signal, &action) == 0 && action.sa_handler == SIG_DFL &&
                       pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 &&
                       !sigismember(&blocked, signal);
    hd_before_kill(target, signal);
    int result = next_kill()(target, signal);
    if (result == 0 && ends_caller)
        raise(signal);
    return result;
}

HD_EXPORT int HD_WRAPPER(killpg)(pid_t group, int signal)
{
    if (group >= 0)
        hd_before_kill(-group, signal);
    return next_killpg()(group, signal);
}
