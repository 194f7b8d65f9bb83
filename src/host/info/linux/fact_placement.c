/* What the rules of placement can read here. It makes the survey that a measured process makes. */
#include "core/job/linux/host_survey.h"
#include "core/os/task.h"
#include "host/info/fact.h"
#include "host/placement/host.h"
#include "host/report/json.h"

typedef struct {
    const char *source, *cost;
} gap;

static hd_host *survey_this_host(void)
{
    hd_host *host = hd_host_new(NULL);
    hd_processor_mask allowed = {0};
    hd_os_allowed_processors(0, &allowed);
    hd_host_survey survey;
    uint32_t count = hd_host_survey_open(&survey, "", &host->facts, &allowed);
    g_autofree hd_processor_time *times = g_new0(hd_processor_time, count + 1);
    hd_host_survey_start(
        &survey, (hd_processor_record *)g_array_set_size(host->processors, count)->data, times, 0);
    hd_host_complete(host);
    return host;
}

static GArray *find_gaps(uint32_t knows)
{
    hd_processor_mask allowed;
    uint32_t processor;
    uint64_t queued_ns;
    const struct {
        bool is_known;
        gap gap;
    } sources[] = {
        {hd_os_allowed_processors(0, &allowed), {"sched_getaffinity", "placement is not judged"}},
        {knows & HD_HOST_KNOWS_LOAD,
         {"/proc/stat", "other processes and unused processors go unseen"}},
        {knows & HD_HOST_KNOWS_QUOTA, {"the cgroup's quota", "throttling goes unseen"}},
        {knows & HD_HOST_KNOWS_CPUSET,
         {"the cgroup's cpuset", "all processors pass for the job's to use"}},
        {knows & HD_HOST_KNOWS_CORES, {HD_SYSTEM_CPUS, "threads on SMT siblings go unseen"}},
        {knows & HD_HOST_KNOWS_NODES, {HD_SYSTEM_NODES, "--view placement shows no NUMA nodes"}},
        {hd_os_latest_processor(hd_os_tid(), &processor),
         {"/proc/self/task/*/stat", "--view placement shows only where threads may run"}},
        {hd_os_thread_queued_ns(hd_os_tid(), &queued_ns),
         {"/proc/self/task/*/schedstat", "only a working thread's waits for a processor count"}}};
    GArray *gaps = g_array_new(FALSE, FALSE, sizeof(gap));
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        g_array_append_vals(gaps, &sources[i].gap, !sources[i].is_known);
    return gaps;
}

static void add(hd_info *info)
{
    g_autoptr(hd_host) host = survey_this_host();
    g_autoptr(GArray) gaps = find_gaps(host->facts.knows);
    g_autofree char *words = hd_host_words(host);
    g_autoptr(GString) lines = g_string_new(words);
    json_t *unreadable = json_array();
    for (guint i = 0; i < gaps->len; i++) {
        const gap *lack = &g_array_index(gaps, gap, i);
        g_string_append_printf(lines, "\nheddle cannot read %s, so %s.", lack->source, lack->cost);
        json_array_append_new(unreadable,
                              json_pack("{ssss}", "source", lack->source, "cost", lack->cost));
    }
    g_autofree char *available = hd_mask_format(&host->facts.available);
    json_object_set_new(info->json, "placement",
                        json_pack("{sI ss so}", "processors",
                                  (json_int_t)hd_mask_count(&host->facts.online), "available",
                                  available, "unreadable", unreadable));
    hd_info_line(info, "placement", "%s", lines->str);
}

const hd_fact hd_fact_placement = {.add = add};
