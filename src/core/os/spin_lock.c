#include "core/os/spin_lock.h"

#include "core/base/attributes.h"
#include "core/os/clock.h"
#include "core/os/task.h"

/* A holder that outlasts the spins has lost its processor, and may be waiting for the caller's.
 * A holder that outlasts the yields may have a lower priority, and runs only if the caller sleeps.
 */
#define SPINS 200
#define YIELDS 50
#define NAP_NS (50 * HD_MICROSECOND)

void hd_spin_back_off(unsigned tries)
{
    if (tries >= SPINS + YIELDS)
        hd_os_sleep(NAP_NS);
    else if (tries >= SPINS)
        hd_os_yield();
}

void hd_spin_acquire_contended(heddle_spinlock *lock)
{
    for (unsigned tries = 0; __atomic_load_n(&lock->word, __ATOMIC_RELAXED) || !hd_spin_try(lock);)
        hd_spin_back_off(tries++);
}

bool hd_spin_acquire_within(heddle_spinlock *lock, uint64_t patience_ns)
{
    for (uint64_t waited_ns = 0; !hd_spin_try(lock); waited_ns += NAP_NS) {
        if (waited_ns > patience_ns)
            return false;
        hd_os_sleep(NAP_NS);
    }
    return true;
}
