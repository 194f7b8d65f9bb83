#include "core/os/bell.h"

#include "core/os/task.h"

#include <stdatomic.h>

void hd_bell_await(_Atomic uint32_t *bell, uint64_t timeout_ns)
{
    hd_os_wait(bell, 0, timeout_ns);
}

void hd_bell_ring(_Atomic uint32_t *bell)
{
    if (!atomic_exchange(bell, 1))
        hd_os_wake(bell);
}
