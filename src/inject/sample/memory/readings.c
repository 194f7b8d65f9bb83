/* Signal-safe. */
#include "inject/sample/memory/readings.h"

#include "core/job/memory_limit.h"
#include "core/os/resource_limit.h"
#include "core/tally/memory_series.h"
#include "inject/runtime/process.h"
#include "inject/sample/memory/page_faults.h"

#define LONGEST_INTERVAL_NS (250 * HD_MILLISECOND)
/* A process that is both briefer and smaller is spared the search for its limit. */
#define LEAST_LIMITED_NS (20 * HD_MILLISECOND)
#define LEAST_LIMITED_BYTES (16 << 20)
#define BRIEF_IMAGE_NS (2 * HD_MILLISECOND)
/* An older kill in the same group says nothing about this process's death. */
#define KILLS_INTERVAL_NS (5 * HD_SECOND)

static hd_table records, series, limits;

static struct {
    hd_memory_record *record;
    hd_memory_period *periods;
    hd_memory_limit_record *limit;
    uint64_t slurm_bytes, due_ns, kills_due_ns;
    uint64_t peak_bytes; /* at the monitor's last reading */
} own;

void hd_memory_readings_start(uint64_t slurm_bytes)
{
    hd_segment *segment = hd_process_segment();
    hd_table_init(&records, segment, HD_KIND_MEMORY, HD_OWNER_PROCESS, sizeof *own.record, 1);
    hd_table_init(&series, segment, HD_KIND_MEMORY_SERIES, HD_OWNER_PROCESS,
                  HD_MEMORY_PERIODS * sizeof *own.periods, 1);
    hd_table_init(&limits, segment, HD_KIND_MEMORY_LIMIT, HD_OWNER_PROCESS, sizeof *own.limit, 1);
    own = (__typeof__(own)){.record = hd_table_reach(&records, 0), .slurm_bytes = slurm_bytes};
    if (own.record)
        own.record->page_bytes = hd_os_page_bytes();
    hd_page_faults_start(own.record);
}

static bool take_reading(hd_memory_reading *now)
{
    hd_memory_record *record = own.record;
    if (!record || !hd_os_read_memory(now))
        return false;
    hd_page_faults_note_peak(now->peak_bytes);
    record->fallen_bytes +=
        record->resident_bytes - HD_MIN(record->resident_bytes, now->resident_bytes);
    record->resident_bytes = now->resident_bytes;
    hd_process_header()->resident_bytes = now->resident_bytes;
    record->swapped_bytes = HD_MAX(record->swapped_bytes, now->swapped_bytes);
    record->faults = now->faults;
    record->major_faults = now->major_faults;
    record->kernel_ns = now->kernel_ns;
    return true;
}

static void watch_limit(uint64_t elapsed_ns)
{
    if (elapsed_ns < own.kills_due_ns)
        return;
    own.kills_due_ns = elapsed_ns + KILLS_INTERVAL_NS;
    if (own.limit)
        hd_count_memory_kills(&own.limit->counter, &own.limit->kills);
    else if ((own.limit = hd_table_reach(&limits, 0)))
        hd_memory_limit_find("", hd_os_host_memory_bytes(), own.slurm_bytes, own.limit);
}

void hd_memory_readings_tick(uint64_t elapsed_ns)
{
    hd_memory_reading now;
    if (elapsed_ns < own.due_ns)
        return;
    own.due_ns = elapsed_ns + LONGEST_INTERVAL_NS;
    if (!take_reading(&now))
        return;
    if (elapsed_ns >= LEAST_LIMITED_NS || now.resident_bytes >= LEAST_LIMITED_BYTES)
        watch_limit(elapsed_ns);
    /* A new peak shows a rise that came and went between two readings. */
    hd_memory_period period = {
        .resident_bytes = now.peak_bytes > own.peak_bytes ? now.peak_bytes : now.resident_bytes,
        .data_bytes = now.data_bytes};
    own.peak_bytes = now.peak_bytes;
    hd_page_faults_look(&now, &period);
    if (!own.periods && !(own.periods = hd_table_reach(&series, 0)))
        return;
    uint64_t *period_ns = &own.record->period_ns;
    hd_memory_series_add(own.periods, period_ns, elapsed_ns, period);
    own.due_ns = HD_MIN(own.due_ns, (elapsed_ns / *period_ns + 1) * *period_ns);
}

void hd_memory_readings_end(hd_ending ending)
{
    /* Between a fork and its exec, the memory is only the parent's. */
    if (ending == HD_ENDING_EXEC && hd_process_elapsed_ns() < BRIEF_IMAGE_NS)
        return;
    hd_memory_reading now;
    if (take_reading(&now))
        hd_page_faults_settle(&now);
}

void hd_memory_note_crash(uint64_t failed_allocation_ns)
{
    if (!own.record)
        return;
    uint64_t limit = HD_MIN(hd_os_limit(RLIMIT_AS), hd_os_limit(RLIMIT_DATA));
    own.record->failed_allocation_ns = failed_allocation_ns;
    own.record->address_limit_bytes = limit == RLIM_INFINITY ? 0 : limit;
}
