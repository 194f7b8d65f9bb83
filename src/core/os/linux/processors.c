#include "core/os/linux/processors.h"

#include "core/base/attributes.h"
#include "core/os/file.h"
#include "core/os/linux/lines.h"
#include "core/os/linux/proc.h"
#include "core/os/linux/syscall.h"
#include "core/os/processes.h"
#include "core/os/task.h"

#include <errno.h>
#include <string.h>

/* /proc counts in hundredths of a second, whatever the kernel's own rate. */
#define TICK_NS (10 * HD_MILLISECOND)
#define STAT_BYTES 1024
#define NAME_BYTES 96

/* The columns of a processor's line in /proc/stat. Later ones repeat parts of the first two. */
enum {
    COLUMN_IDLE = 3,
    COLUMN_IO_WAIT = 4,
    COLUMN_STOLEN = 7,
    COLUMNS
};

bool hd_os_allowed_processors(int tid, hd_processor_mask *mask)
{
    hd_processor_mask found = {0};
    if (HD_SYSCALL(sched_getaffinity, tid, sizeof found, &found) <= 0)
        return false;
    *mask = found;
    return true;
}

bool hd_os_latest_processor(int tid, uint32_t *processor)
{
    char text[STAT_BYTES];
    if (hd_proc_read(HD_PROC_THREAD, tid, "stat", text, sizeof text) <= 0 ||
        !*hd_stat_text(text, HD_STAT_PROCESSOR))
        return false;
    *processor = (uint32_t)hd_stat_number(text, HD_STAT_PROCESSOR);
    return true;
}

typedef struct {
    hd_processor_mask *mask;
    bool is_valid;
} list_reading;

static bool visit_list(char *line, void *context)
{
    list_reading *reading = context;
    reading->is_valid = hd_mask_parse(line, reading->mask);
    return false;
}

static bool read_list(const char *root, const char *path, hd_processor_mask *mask)
{
    list_reading reading = {.mask = mask};
    return hd_each_line(root, path, visit_list, &reading) && reading.is_valid;
}

bool hd_os_online_processors(const char *root, hd_processor_mask *mask)
{
    return read_list(root, HD_SYSTEM_CPUS "/online", mask);
}

bool hd_os_isolated_processors(const char *root, hd_processor_mask *mask)
{
    return read_list(root, HD_SYSTEM_CPUS "/isolated", mask);
}

bool hd_os_core_processors(const char *root, uint32_t processor, hd_processor_mask *mask)
{
    char path[NAME_BYTES];
    hd_format_into(path, sizeof path, HD_SYSTEM_CPUS "/cpu%u/topology/thread_siblings_list",
                   processor);
    return read_list(root, path, mask);
}

bool hd_os_online_nodes(const char *root, hd_processor_mask *mask)
{
    return read_list(root, HD_SYSTEM_NODES "/online", mask);
}

bool hd_os_node_processors(const char *root, uint32_t node, hd_processor_mask *mask)
{
    char path[NAME_BYTES];
    hd_format_into(path, sizeof path, HD_SYSTEM_NODES "/node%u/cpulist", node);
    return read_list(root, path, mask);
}

/* In version 2, only a group for which the controller is on has the file. */
bool hd_os_cpuset_processors(const char *root, hd_processor_mask *mask)
{
    hd_cgroup group;
    if (!hd_cgroup_find(root, "cpuset", &group))
        return false;
    if (group.version == 1)
        return read_list(group.folder, "/cpuset.effective_cpus", mask) ||
               read_list(group.folder, "/cpuset.cpus", mask);
    do {
        if (read_list(group.folder, "/cpuset.cpus.effective", mask))
            return true;
    } while (hd_cgroup_ascend(&group));
    return false;
}

typedef struct {
    hd_processor_time_visitor *visit;
    void *context;
    bool has_any;
} time_reading;

/* A line reads "cpu3 120 0 45 9000 ...". The first has no number, and holds the sums. */
static bool visit_times(char *line, void *context)
{
    time_reading *reading = context;
    if (!hd_starts_with(line, "cpu"))
        return false;
    const char *next = line + strlen("cpu");
    if (*next == ' ')
        return true;
    uint64_t processor = hd_read_number(&next, 10), ns[COLUMNS], counted_ns = 0;
    for (int column = 0; column < COLUMNS; column++) {
        next += strspn(next, " ");
        counted_ns += ns[column] = hd_read_number(&next, 10) * TICK_NS;
    }
    hd_processor_time time = {ns[COLUMN_IDLE] + ns[COLUMN_IO_WAIT], ns[COLUMN_STOLEN], counted_ns};
    reading->has_any |= counted_ns > 0;
    if (processor < HD_PROCESSORS_MAX)
        reading->visit((uint32_t)processor, time, reading->context);
    return true;
}

bool hd_os_each_processor_time(const char *root, hd_processor_time_visitor *visit, void *context)
{
    time_reading reading = {.visit = visit, .context = context};
    return hd_each_line(root, "/proc/stat", visit_times, &reading) && reading.has_any;
}

/* The file of version 2 reads "50000 100000" or "max 100000". A group without the file has no
 * quota. False if the file is there but cannot be read. */
static bool read_quota(const hd_cgroup *group, uint64_t *quota_us, uint64_t *period_us)
{
    char text[NAME_BYTES];
    *quota_us = *period_us = 0;
    int size = hd_cgroup_read(group, group->version == 1 ? "cpu.cfs_quota_us" : "cpu.max", text,
                              sizeof text);
    if (size <= 0)
        return size == -ENOENT;
    const char *next = text;
    *quota_us = hd_read_number(&next, 10);
    if (!*quota_us)
        return true;
    if (group->version == 1)
        hd_cgroup_number(group, "cpu.cfs_period_us", NULL, period_us);
    next += strspn(next, " ");
    *period_us += hd_read_number(&next, 10);
    return *period_us > 0;
}

bool hd_os_find_quota(const char *root, hd_quota *quota)
{
    hd_cgroup group;
    char first[2];
    if (!hd_cgroup_find(root, "cpu", &group) ||
        hd_cgroup_read(&group, "cgroup.procs", first, sizeof first) < 0)
        return false;
    hd_quota tightest = {.group = group};
    do {
        uint64_t quota_us, period_us;
        if (!read_quota(&group, &quota_us, &period_us))
            return false;
        if (quota_us &&
            (!tightest.quota_us || quota_us * tightest.period_us < tightest.quota_us * period_us))
            tightest = (hd_quota){group, quota_us, period_us};
    } while (hd_cgroup_ascend(&group));
    *quota = tightest;
    return true;
}

bool hd_os_read_throttling(const hd_quota *quota, uint64_t *periods, uint64_t *throttled_periods,
                           uint64_t *throttled_ns)
{
    const hd_cgroup *group = &quota->group;
    uint64_t time;
    if (!hd_cgroup_number(group, "cpu.stat", "nr_periods", periods) ||
        !hd_cgroup_number(group, "cpu.stat", "nr_throttled", throttled_periods) ||
        !hd_cgroup_number(group, "cpu.stat",
                          group->version == 1 ? "throttled_time" : "throttled_usec", &time))
        return false;
    *throttled_ns = group->version == 1 ? time : time * HD_MICROSECOND;
    return true;
}

/* The file reads "0.20 0.18 0.12 1/80 11206", where 80 is the count. */
bool hd_os_task_count(uint64_t *count)
{
    char text[NAME_BYTES];
    const char *next =
        hd_file_read_text("/proc/loadavg", text, sizeof text) > 0 ? strchr(text, '/') : NULL;
    if (!next)
        return false;
    next++;
    *count = hd_read_number(&next, 10);
    return true;
}

typedef struct {
    hd_running_visitor *visit;
    void *context;
    int own_pid;
} process_search;

static void visit_process(const char *entry, void *context)
{
    const process_search *search = context;
    char text[STAT_BYTES];
    int pid = (int)hd_read_number(&entry, 10);
    if (pid <= 0 || pid == search->own_pid ||
        hd_proc_read(HD_PROC_PROCESS, pid, "stat", text, sizeof text) <= 0 ||
        *hd_stat_text(text, HD_STAT_STATE) != 'R' || !strchr(text, '('))
        return;
    uint32_t processor = (uint32_t)hd_stat_number(text, HD_STAT_PROCESSOR);
    uint64_t ticks =
        hd_stat_number(text, HD_STAT_USER_TIME) + hd_stat_number(text, HD_STAT_KERNEL_TIME);
    const char *name = strchr(text, '(') + 1;
    *strrchr(text, ')') = '\0';
    search->visit(pid, name, processor, ticks * TICK_NS, search->context);
}

bool hd_os_each_running_process(hd_running_visitor *visit, void *context)
{
    process_search search = {visit, context, hd_os_pid()};
    return hd_os_process_ids_are_own() && hd_folder_each("/proc", visit_process, &search) == 0;
}
