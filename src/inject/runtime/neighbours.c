/* Signal-safe. */
#include "inject/runtime/neighbours.h"

#include "core/base/attributes.h"
#include "core/job/live.h"
#include "core/os/bell.h"
#include "core/os/clock.h"
#include "core/os/processes.h"
#include "inject/runtime/process.h"

#define SHARING_AGE_NS (HD_SECOND / 2)
#define DISMISSAL_PATIENCE_NS (2 * HD_SECOND)
#define NAP_NS (100 * HD_MICROSECOND)

/* It stays mapped, and so outlasts its owner. */
static hd_live_mailbox oldest;
static bool has_searched;

static bool keep_if_oldest(hd_live_mailbox found, __attribute__((unused)) void *context)
{
    const hd_segment_header *rival = oldest.header ? oldest.header : hd_process_header();
    if (found.header->start_monotonic_ns >= rival->start_monotonic_ns)
        return false;
    hd_live_mailbox_release(oldest);
    oldest = found;
    return true;
}

hd_mailbox *hd_neighbours_board(uint64_t elapsed_ns)
{
    if (!has_searched && elapsed_ns >= SHARING_AGE_NS) {
        has_searched = true;
        hd_process_each_neighbour(keep_if_oldest, NULL);
    }
    return oldest.mailbox ? oldest.mailbox : hd_process_mailbox();
}

static bool rouse(hd_live_mailbox neighbour, __attribute__((unused)) void *context)
{
    neighbour.mailbox->wants_look = true;
    hd_bell_ring(&neighbour.mailbox->bell);
    return false;
}

void hd_neighbours_rouse(void)
{
    hd_process_each_neighbour(rouse, NULL);
}

typedef struct {
    bool found_any;
    uint64_t deadline_ns;
} dismissal;

static bool has_monitor(hd_live_mailbox neighbour)
{
    return hd_os_task_is_counted(neighbour.header->pid, neighbour.mailbox->monitor_tid);
}

static bool change_tenure(hd_mailbox *mailbox, uint32_t from, hd_monitor_tenure to)
{
    return atomic_compare_exchange_strong(&mailbox->tenure, &from, to);
}

static bool dismiss(hd_live_mailbox neighbour, void *context)
{
    if (!has_monitor(neighbour))
        return false;
    if (change_tenure(neighbour.mailbox, HD_MONITOR_STAYS, HD_MONITOR_DISMISSED))
        hd_bell_ring(&neighbour.mailbox->bell);
    ((dismissal *)context)->found_any |= neighbour.mailbox->tenure == HD_MONITOR_DISMISSED;
    return false;
}

static bool await_end(hd_live_mailbox neighbour, void *context)
{
    const dismissal *state = context;
    while (neighbour.mailbox->tenure == HD_MONITOR_DISMISSED && has_monitor(neighbour)) {
        if (hd_os_now_ns() > state->deadline_ns)
            change_tenure(neighbour.mailbox, HD_MONITOR_DISMISSED, HD_MONITOR_OVERDUE);
        hd_os_sleep(NAP_NS);
    }
    return false;
}

bool hd_neighbours_dismiss_monitors(void)
{
    dismissal state = {0};
    hd_process_each_neighbour(dismiss, &state);
    state.deadline_ns = hd_os_now_ns() + DISMISSAL_PATIENCE_NS;
    if (state.found_any)
        hd_process_each_neighbour(await_end, &state);
    return state.found_any;
}

/* The parent's monitor may have been in the middle of its search, so nothing is unmapped. */
void hd_neighbours_forget(void)
{
    if (!has_searched)
        return;
    oldest = (hd_live_mailbox){0};
    has_searched = false;
}
