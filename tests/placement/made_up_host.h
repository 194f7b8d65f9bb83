/* Hosts on which a job ran for RUN seconds. */
#pragma once

#include "host/placement/host.h"
#include "support/unit.h"

#define RUN 10
#define NS(seconds) ((uint64_t)((seconds)*1e9))

static inline hd_processor_mask mask_of(const char *list)
{
    hd_processor_mask mask = {0};
    assert_true(hd_mask_parse(list, &mask));
    return mask;
}

/* It has two NUMA nodes, and is idle. Processor N + `cores` is a sibling of N. */
static inline hd_host *idle_host(const char *name, uint32_t cores, uint32_t siblings)
{
    hd_host *host = hd_host_new(name);
    host->facts.knows = HD_HOST_KNOWS_CORES | HD_HOST_KNOWS_NODES | HD_HOST_KNOWS_CPUSET |
                        HD_HOST_KNOWS_QUOTA | HD_HOST_KNOWS_LOAD;
    host->facts.watched_ns = NS(RUN);
    for (uint32_t i = 0; i < cores * siblings; i++) {
        hd_processor_record processor = {i % cores, 2 * (i % cores) / cores, NS(RUN), 0, NS(RUN)};
        g_array_append_val(host->processors, processor);
        hd_mask_add(&host->facts.online, i);
    }
    host->facts.available = host->facts.online;
    return host;
}

/* Spreads that much processor time over the processors. */
static inline void occupy(hd_host *host, const char *list, double seconds)
{
    hd_processor_mask mask = mask_of(list);
    HD_EACH_PROCESSOR(number, &mask) {
        hd_processor_record *processor = HD_PROCESSOR_OF(host, number);
        processor->idle_ns -= MIN(NS(seconds / hd_mask_count(&mask)), processor->idle_ns);
    }
}

/* Equal threads. The times are each one's, in seconds. */
typedef struct {
    int32_t rank;
    hd_launcher_kind launcher;
    uint32_t threads;
    const char *allowed, *library;
    double work, spin, queued;
} team;

static inline hd_placed_process *add_team(hd_host *host, team made)
{
    hd_processor_mask allowed = mask_of(made.allowed);
    hd_placed_process process = {.rank = made.rank,
                                 .pid = 100 + (int32_t)host->processes->len,
                                 .launcher = made.launcher,
                                 .allowed_at_start = allowed,
                                 .end_ns = NS(RUN),
                                 .runtime_ns = NS(RUN),
                                 .busiest_own_ns = NS(made.work),
                                 .cpu_ns = made.threads * NS(made.work + made.spin),
                                 .first_thread = host->threads->len,
                                 .threads = made.threads};
    for (uint32_t number = 0; number < made.threads; number++) {
        hd_placed_thread thread = {.process = host->processes->len,
                                   .number = number,
                                   .allowed = allowed,
                                   .used = allowed,
                                   .cpu_ns = NS(made.work + made.spin),
                                   .work_ns = NS(made.work),
                                   .spin_ns = NS(made.spin),
                                   .queued_ns = NS(made.queued)};
        g_strlcpy(thread.library, number && made.library ? made.library : "",
                  sizeof thread.library);
        g_array_append_val(host->threads, thread);
    }
    occupy(host, made.allowed, made.threads * (made.work + made.spin));
    g_array_append_val(host->processes, process);
    return HD_PROCESS_OF(host, host->processes->len - 1);
}
