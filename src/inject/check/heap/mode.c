#include "inject/check/heap/mode.h"

#include "core/os/spin_lock.h"
#include "core/os/task.h"
#include "inject/check/faults.h"
#include "inject/runtime/process.h"

/* Only a holder that outlasts this many tries is worth a system call for the process's id. */
#define TRIES_BEFORE_DOUBT 200

_Atomic hd_heap_mode hd_heap;
atomic_bool hd_heap_is_partial;
int hd_heap_pid;
_Thread_local volatile bool hd_heap_busy;

static const char *_Atomic obstacle;

void hd_heap_give_up(const char *why)
{
    obstacle = why;
    hd_heap = HD_HEAP_OFF;
    hd_heap_explain();
}

void hd_heap_explain(void)
{
    bool mem = hd_check_on(HD_CHECK_MEM), meminit = hd_check_on(HD_CHECK_MEMINIT);
    if (!obstacle || !(mem || meminit) || !hd_process_is_measured())
        return;
    HD_NOTICE(mem && meminit ? "the checks mem and meminit are"
              : mem          ? "the check mem is"
                             : "the check meminit is",
              " off: ", obstacle);
    hd_check_turn_off(HD_CHECK_MEM | HD_CHECK_MEMINIT);
}

static bool try_lock(hd_heap_lock *lock, unsigned tries)
{
    int holder = atomic_load_explicit(lock, memory_order_relaxed);
    if (holder && (tries < TRIES_BEFORE_DOUBT || holder == hd_os_pid())) {
        hd_spin_back_off(tries);
        return false;
    }
    return atomic_compare_exchange_strong(lock, &holder, holder ? hd_os_pid() : hd_heap_pid);
}

bool hd_heap_wait_for(hd_heap_lock *lock)
{
    for (unsigned tries = 0; hd_heap != HD_HEAP_OFF; tries++) {
        if (hd_heap == HD_HEAP_FROZEN) {
            /* In the child of a fork, nobody will end the search. */
            if (hd_heap_pid != hd_os_pid())
                hd_heap = HD_HEAP_OFF;
            hd_spin_back_off(tries);
        } else if (try_lock(lock, tries)) {
            if (hd_heap == HD_HEAP_FOLLOWED)
                return true;
            *lock = 0;
        }
    }
    return false;
}

void hd_heap_acquire_inner(hd_heap_lock *lock)
{
    for (unsigned tries = 0; !try_lock(lock, tries); tries++) {
    }
}
