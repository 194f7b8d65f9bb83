/* Signal-safe. */
#include "inject/sample/memory/failed_allocations.h"

#include "core/os/peek.h"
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

/* Another thread may have ended without getting its lock, and its errno may then be unmapped. */
void hd_failed_allocations_look(hd_thread *thread, __attribute__((unused)) hd_charge *charge)
{
    watched_errno *watched = hd_thread_storage_if_any(thread, &key);
    if (!watched || thread->phase != HD_THREAD_RUNNING)
        return;
    int error = thread == hd_thread_self ? *watched->error : ENOMEM;
    bool is_known =
        thread == hd_thread_self || hd_peek_copy(&error, (uintptr_t)watched->error, sizeof error);
    if (is_known && error != ENOMEM)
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
