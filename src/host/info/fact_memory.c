/* The limit on memory here, and whether a kill for lack of it could be told from another. */
#include "core/job/memory_limit.h"
#include "core/os/memory_use.h"
#include "host/info/fact.h"
#include "host/memory/limit_words.h"

static void add(hd_info *info)
{
    hd_memory_reading reading;
    hd_memory_limit_record found;
    hd_memory_limit_find("", hd_os_host_memory_bytes(), hd_slurm_memory_bytes(g_getenv), &found);
    bool is_measured = hd_os_read_memory(&reading), counts_kills = found.counter.version != 0;
    json_object_set_new(info->json, "memory",
                        json_pack("{sb sI ss sb}", "measured", is_measured, "limit_bytes",
                                  (json_int_t)found.limit.bytes, "limit_source",
                                  hd_limit_source_name(found.limit.source), "counts_kills",
                                  counts_kills));
    if (!is_measured)
        hd_info_line(info, "memory", "not measured, as /proc/self/status cannot be read");
    else
        hd_info_line(info, "memory", "up to %s%s", hd_limit_words(found.limit).text,
                     counts_kills
                         ? ""
                         : "\nNo cgroup's count of kills can be read, so running out shows "
                           "only as a kill.");
}

const hd_fact hd_fact_memory = {add};
