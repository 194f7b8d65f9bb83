#include "core/os/bell.h"

#include "core/os/linux/syscall.h"
#include "core/os/linux/timespec.h"

#include <linux/futex.h>
#include <stdatomic.h>

void hd_bell_await(_Atomic uint32_t *bell, uint64_t timeout_ns)
{
    struct timespec timeout = hd_timespec(timeout_ns);
    HD_SYSCALL(futex, bell, FUTEX_WAIT, 0, &timeout);
}

void hd_bell_ring(_Atomic uint32_t *bell)
{
    if (!atomic_exchange(bell, 1))
        HD_SYSCALL(futex, bell, FUTEX_WAKE, 1);
}
