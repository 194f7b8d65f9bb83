/* Signal-safe. */
#include "inject/sample/memory/failed_allocations.h"

#include "inject/runtime/process.h"

#include <errno.h>

typedef struct {
    const volatile int *error;
    uint64_t clear_ns; /* when it was last seen to hold anything else */
} watched_errno;

static hd_storage_key key = {.size = sizeof(watched_errno)};

void hd_failed_allocations_watch(hd_thread *self, const int *error)
{
    watched_errno *watched = hd_thread_storage(self, &key);
    if (watched)
        *watched = (watched_errno){error, self->ledger.counted_wall_ns};
}

/* A thread that has run cannot end while its lock is held, so its errno stays mapped. */
void hd_failed_allocations_look(hd_thread *thread, __attribute__((unused)) hd_charge *charge)
{
    watched_errno *watched = hd_thread_storage_if_any(thread, &key);
    if (watched && thread->phase == HD_THREAD_RUNNING && *watched->error != ENOMEM)
        watched->clear_ns = thread->ledger.counted_wall_ns;
}

uint64_t hd_failed_allocation_age_ns(void)
{
    watched_errno *watched = hd_thread_self ? hd_thread_storage_if_any(hd_thread_self, &key) : NULL;
    if (!watched || *watched->error != ENOMEM)
        return 0;
    uint64_t now_ns = hd_process_elapsed_ns();
    return now_ns - HD_MIN(watched->clear_ns, now_ns) + 1;
}
