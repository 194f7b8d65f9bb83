/* Starts and ends the checks mem and meminit. */
#include "core/os/task.h"
#include "inject/check/faults.h"
#include "inject/check/heap/allocator.h"
#include "inject/check/heap/bypass.h"
#include "inject/check/heap/entry.h"
#include "inject/check/heap/leaks/leaks.h"
#include "inject/check/heap/leaks/roots.h"
#include "inject/check/heap/patterns.h"
#include "inject/check/heap/sites.h"
#include "inject/interpose/startup.h"
#include "inject/runtime/service.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

#define PUBLISH_INTERVAL_NS (250 * HD_MILLISECOND)

static uint64_t publish_due_ns;

static bool is_wanted(void)
{
    return hd_check_on(HD_CHECK_MEM | HD_CHECK_MEMINIT);
}

static void note_fork(void)
{
    hd_heap_pid = hd_os_pid();
    if (hd_heap == HD_HEAP_FROZEN)
        hd_heap = HD_HEAP_OFF;
}

/* Launchers and shells inherit the library too. */
void heddle_heap_loaded(void)
{
    int kept_errno = errno;
    hd_start_once();
    if (hd_allocator_is_ready() && !is_wanted())
        hd_heap = HD_HEAP_OFF;
    errno = kept_errno;
}

static void process_start(bool forked)
{
    if (!is_wanted())
        return;
    publish_due_ns = 0;
    if (forked) {
        hd_sites_start();
        return;
    }
    bool is_interposed = hd_allocator_is_interposed();
    hd_heap_explain();
    if (!is_interposed || !is_wanted())
        return;
    pthread_atfork(NULL, NULL, note_fork);
    hd_sites_start();
    hd_roots_prepare();
    hd_bypass_watch_lookups();
    const char *fill = hd_option(HD_OPTION_FILL);
    if (hd_check_on(HD_CHECK_MEMINIT))
        hd_heap_fill = fill && strcmp(fill, "zero") == 0 ? HD_FILL_ZERO : HD_FILL_NAN;
}

static void process_end(hd_ending ending)
{
    if (!hd_check_on(HD_CHECK_MEM))
        return;
    hd_sites_publish();
    if (ending == HD_ENDING_EXIT)
        hd_leaks_search();
}

static void thread_end(hd_thread *thread)
{
    if (hd_check_on(HD_CHECK_MEM))
        hd_roots_thread_ends(thread);
}

static void tick(uint64_t elapsed_ns)
{
    if (hd_check_on(HD_CHECK_MEM) && hd_heap == HD_HEAP_FOLLOWED && elapsed_ns >= publish_due_ns) {
        hd_sites_publish();
        publish_due_ns = elapsed_ns + PUBLISH_INTERVAL_NS;
    }
}

const hd_service hd_service_heap = {.process_start = process_start,
                                    .process_end = process_end,
                                    .thread_end = thread_end,
                                    .tick = tick};
