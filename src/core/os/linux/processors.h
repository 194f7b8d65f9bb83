/* The host's processors, and who may use them. Signal-safe. All but the first function open a
 * descriptor for a moment. `root` is put before each path, and is "" except for a made-up system.
 * Each function is false where the system does not say. */
#pragma once

#include "core/os/cgroup.h"
#include "core/os/processor_mask.h"

#define HD_SYSTEM_CPUS "/sys/devices/system/cpu"
#define HD_SYSTEM_NODES "/sys/devices/system/node"

/* Of a thread of this process; 0 is the calling one. */
bool hd_os_allowed_processors(int tid, hd_processor_mask *mask);
bool hd_os_latest_processor(int tid, uint32_t *processor);

/* Each of these adds to `mask`. NUMA nodes are numbered as processors are. */
bool hd_os_online_processors(const char *root, hd_processor_mask *mask);
bool hd_os_isolated_processors(const char *root, hd_processor_mask *mask);
bool hd_os_core_processors(const char *root, uint32_t processor, hd_processor_mask *mask);
bool hd_os_online_nodes(const char *root, hd_processor_mask *mask);
bool hd_os_node_processors(const char *root, uint32_t node, hd_processor_mask *mask);
bool hd_os_cpuset_processors(const char *root, hd_processor_mask *mask);

/* Since the machine started. */
typedef struct {
    uint64_t idle_ns, stolen_ns, counted_ns;
} hd_processor_time;
typedef void hd_processor_time_visitor(uint32_t processor, hd_processor_time time, void *context);
bool hd_os_each_processor_time(const char *root, hd_processor_time_visitor *visit, void *context);

/* The tightest quota on this process, in a group of its own or one above. */
typedef struct {
    hd_cgroup group;
    uint64_t quota_us, period_us; /* 0 if there is none */
} hd_quota;
bool hd_os_find_quota(const char *root, hd_quota *quota);
bool hd_os_read_throttling(const hd_quota *quota, uint64_t *periods, uint64_t *throttled_periods,
                           uint64_t *throttled_ns);

/* All threads of the host, which tells what the next function would cost. */
bool hd_os_task_count(uint64_t *count);

/* Visits the other processes whose first thread runs or wants to. */
typedef void hd_running_visitor(int pid, const char *name, uint32_t processor, uint64_t cpu_ns,
                                void *context);
bool hd_os_each_running_process(hd_running_visitor *visit, void *context);
