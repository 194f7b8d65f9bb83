/* Tells whether a process that fails for lack of memory has used up its mappings. mmap is not
 * wrapped, since MPI libraries patch it to keep their registered memory right. Signal-safe. */
#include "core/base/string_builder.h"
#include "core/os/file.h"
#include "core/os/linux/lines.h"
#include "inject/fault/holdings.h"
#include "inject/runtime/process.h"
#include "inject/runtime/service.h"
#include "inject/sample/memory/failed_allocations.h"

#include <string.h>

/* A call may need a few at once, and the way to the crash may give some back. */
#define NEARLY_ALL 16

static bool count_mapping(char *line, void *census)
{
    const char *file = strchr(line, '/');
    hd_census_count(census, file ? hd_process_label(file) : 0, 1);
    return true;
}

static bool count_line(__attribute__((unused)) char *line, void *count)
{
    ++*(uint64_t *)count;
    return true;
}

static void process_fail(bool lacks_memory)
{
    char text[32];
    const char *next = text;
    if (!lacks_memory || hd_file_read_text("/proc/sys/vm/max_map_count", text, sizeof text) <= 0)
        return;
    uint64_t limit = hd_read_number(&next, 10), count = 0;
    hd_each_line("", "/proc/self/maps", count_line, &count);
    if (count + NEARLY_ALL < limit)
        return;
    hd_holdings_census census = {0};
    hd_each_line("", "/proc/self/maps", count_mapping, &census);
    struct hd_census_row leader = hd_census_leader(&census);
    hd_shortage_save((hd_shortage_record){.resource = HD_RESOURCE_MAPPING,
                                          .held = HD_MIN(count, limit),
                                          .limit = limit,
                                          .most = leader.count,
                                          .file = (hd_text_id)leader.key});
}

/* Most programs that are refused memory say so, and exit. */
static void process_leave(hd_ending ending)
{
    process_fail(ending == HD_ENDING_EXIT && hd_failed_allocation_age_ns());
}

const hd_service hd_service_mappings = {.process_leave = process_leave,
                                        .process_fail = process_fail};
