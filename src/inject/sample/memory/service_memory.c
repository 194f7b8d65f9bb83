/* Follows the process's memory: its size over time, its page faults, and failed allocations. */
#include "core/job/memory_limit.h"
#include "inject/sample/memory/failed_allocations.h"
#include "inject/sample/memory/page_faults.h"
#include "inject/sample/memory/readings.h"

#include <errno.h>
#include <stdlib.h>

static const char *variable(const char *name)
{
    return getenv(name);
}

static void process_start(bool forked)
{
    static uint64_t slurm_bytes;
    if (!forked)
        slurm_bytes = hd_slurm_memory_bytes(variable);
    hd_memory_readings_start(slurm_bytes);
}

static void thread_start(hd_thread *self)
{
    hd_page_faults_begin_thread(self);
    hd_failed_allocations_watch(self, &errno);
}

const hd_service hd_service_memory = {.process_start = process_start,
                                      .process_end = hd_memory_readings_end,
                                      .thread_start = thread_start,
                                      .charge = hd_failed_allocations_look,
                                      .tick = hd_memory_readings_tick};
