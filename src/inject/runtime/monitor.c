#include "inject/runtime/monitor.h"

#include "core/os/bell.h"
#include "core/os/exiting.h"
#include "core/os/task.h"
#include "core/tally/look_times.h"
#include "inject/runtime/checkpointer.h"
#include "inject/runtime/monitor_thread.h"
#include "inject/runtime/neighbours.h"
#include "inject/runtime/process.h"
#include "inject/runtime/service.h"
#include "inject/runtime/witness.h"

#include <errno.h>

#define KEEN_LOOKS 16
/* Many processes end or exec sooner, and would pay for clocks that never tick. */
#define FIRST_NAP_NS HD_MILLISECOND
#define MOST_TRIES_FOR_A_TASK 8

_Atomic int hd_monitor_tid;

static struct {
    heddle_spinlock control; /* for the next three, and held with all signals blocked */
    bool exists;             /* it has been started, and not joined */
    bool is_wanted;
    unsigned upsetting_calls;

    _Atomic bool stopping;
    uint32_t keen_looks_left;
} monitor;

void hd_monitor_stay_keen(void)
{
    monitor.keen_looks_left = KEEN_LOOKS;
}

void hd_monitor_insist(void)
{
    hd_process_mailbox()->tenure = HD_MONITOR_NEEDED;
}

void hd_monitor_dismiss(void)
{
    hd_process_mailbox()->tenure = HD_MONITOR_OVERDUE;
    monitor.stopping = true;
}

bool hd_monitor_is_dismissed(void)
{
    hd_monitor_tenure tenure = hd_process_mailbox()->tenure;
    return tenure == HD_MONITOR_DISMISSED || tenure == HD_MONITOR_OVERDUE;
}

static void say_it_is_missing(void)
{
    HD_NOTICE("heddle did without its own thread in a process, as threads or memory were short. So "
              "sleeps there show as [not sampled].\n"
              "Raise the limit on threads (ulimit -u, or pids.max) or on memory (ulimit -v).");
}

static uint64_t next_look_ns(uint64_t now_ns)
{
    hd_pace pace = monitor.keen_looks_left > 0                         ? HD_PACE_KEEN
                   : hd_process_mailbox()->tenure == HD_MONITOR_NEEDED ? HD_PACE_STEADY
                                                                       : HD_PACE_CALM;
    uint64_t slot_ns = hd_look_slot_ns(now_ns, hd_thread_count(), pace);
    uint64_t epoch_ns = hd_os_epoch_ns();
    return hd_process_elapsed_ns() + hd_time_to_next_look_ns(epoch_ns, slot_ns);
}

static void look(uint64_t now_ns)
{
    monitor.keen_looks_left -= monitor.keen_looks_left > 0;
    HD_SERVICES_CALL(tick, now_ns);
    hd_checkpointer_tick(now_ns);
}

static void run(void)
{
    hd_mailbox *mailbox = hd_process_mailbox();
    hd_monitor_tid = hd_os_tid();
    hd_os_name_thread("heddle");
    uint64_t now_ns = hd_process_elapsed_ns();
    if (now_ns < FIRST_NAP_NS)
        hd_bell_await(&mailbox->bell, FIRST_NAP_NS);
    uint64_t due_ns = next_look_ns(now_ns);
    HD_SERVICES_CALL(monitor_start, now_ns);
    for (;;) {
        mailbox->bell = false;
        if (monitor.stopping || hd_monitor_is_dismissed())
            break;
        if (atomic_exchange(&mailbox->wants_look, false))
            due_ns = 0;
        uint64_t wake_ns = due_ns;
        HD_SERVICES_CALL(monitor_sleep, &wake_ns);
        now_ns = hd_process_elapsed_ns();
        if (now_ns < wake_ns)
            hd_bell_await(&mailbox->bell, wake_ns - now_ns);
        now_ns = hd_process_elapsed_ns();
        if (now_ns >= due_ns) {
            look(now_ns);
            due_ns = next_look_ns(now_ns);
        }
    }
    if (!monitor.stopping)
        say_it_is_missing();
    HD_SERVICES_CALL(monitor_end, now_ns);
}

static uint64_t take_control(void)
{
    uint64_t mask = hd_os_hush();
    hd_spin_acquire(&monitor.control);
    return mask;
}

static void yield_control(uint64_t mask)
{
    hd_spin_release(&monitor.control);
    hd_os_unhush(mask);
}

static int start_thread(bool is_modest)
{
    monitor.stopping = false;
    int error = hd_monitor_thread_start(run, &hd_process_mailbox()->monitor_tid, is_modest);
    monitor.exists = error == 0;
    if (error == -EAGAIN || error == -ENOMEM)
        say_it_is_missing();
    else if (error)
        HD_NOTICE(
            "a process's sandbox or namespace does not let heddle start its own thread, so time "
            "there may show as [not sampled].\nTo see it, switch the program's sandbox off.");
    return error;
}

static void end_thread(void)
{
    if (!monitor.exists)
        return;
    monitor.stopping = true;
    hd_monitor_wake();
    hd_monitor_thread_join();
    monitor.exists = false;
}

void hd_monitor_start(void)
{
    uint64_t mask = take_control();
    monitor.is_wanted = true;
    hd_process_mailbox()->bell = false;
    int error = start_thread(hd_process_mailbox()->tenure != HD_MONITOR_NEEDED);
    yield_control(mask);
    /* The program may be about to need their places, in a call that heddle cannot repeat. */
    if (error == -EAGAIN)
        hd_neighbours_dismiss_monitors();
}

void hd_monitor_stop(void)
{
    uint64_t mask = take_control();
    monitor.is_wanted = false;
    end_thread();
    yield_control(mask);
}

void hd_monitor_step_aside(void)
{
    uint64_t mask = take_control();
    monitor.upsetting_calls++;
    end_thread();
    yield_control(mask);
}

bool hd_monitor_has_stepped_aside(void)
{
    return monitor.upsetting_calls > 0 && monitor.is_wanted;
}

void hd_monitor_come_back(void)
{
    uint64_t mask = take_control();
    /* There are none in a child that was forked inside the call. */
    if (monitor.upsetting_calls > 0 && --monitor.upsetting_calls == 0 && monitor.is_wanted &&
        !hd_monitor_is_dismissed())
        start_thread(false);
    yield_control(mask);
}

static bool end_own_monitor(void)
{
    uint32_t stays = HD_MONITOR_STAYS;
    uint64_t mask = take_control();
    atomic_compare_exchange_strong(&hd_process_mailbox()->tenure, &stays, HD_MONITOR_DISMISSED);
    bool ends = monitor.exists && hd_monitor_is_dismissed();
    if (ends) {
        say_it_is_missing();
        end_thread();
    }
    yield_control(mask);
    return ends;
}

/* This process may be the only one that lasts, so its own monitor goes after the others. The first
 * refusal is always tried again, since a monitor may have ended just after it. */
bool hd_monitor_give_way(unsigned *tries)
{
    if (++*tries > MOST_TRIES_FOR_A_TASK || !hd_process_owns_segment())
        return false;
    return hd_neighbours_dismiss_monitors() || *tries == 1 || end_own_monitor() ||
           hd_witness_dismiss();
}

void hd_monitor_wake(void)
{
    hd_bell_ring(&hd_process_mailbox()->bell);
}

void hd_monitor_forget(void)
{
    monitor.control = (heddle_spinlock){0};
    monitor.exists = monitor.is_wanted = false;
    monitor.upsetting_calls = 0;
    hd_monitor_tid = 0;
    hd_neighbours_forget();
}
