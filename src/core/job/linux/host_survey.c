#include "core/job/linux/host_survey.h"

#include "core/base/attributes.h"

static void add_counted(uint32_t processor, __attribute__((unused)) hd_processor_time time,
                        void *online)
{
    hd_mask_add(online, processor);
}

uint32_t hd_host_survey_open(hd_host_survey *survey, const char *root, hd_host_record *host,
                             const hd_processor_mask *allowed)
{
    *survey = (hd_host_survey){.root = root, .host = host};
    host->online = *allowed;
    if (!hd_os_online_processors(root, &host->online))
        hd_os_each_processor_time(root, add_counted, &host->online);

    if (hd_os_cpuset_processors(root, &host->available))
        host->knows |= HD_HOST_KNOWS_CPUSET;
    else
        host->available = host->online;
    hd_processor_mask barred = host->available;
    hd_mask_remove_all(&barred, &host->online);
    hd_os_isolated_processors(root, &barred);
    hd_mask_remove_all(&host->available, &barred);
    hd_mask_add_all(&host->available, allowed);

    HD_EACH_PROCESSOR(processor, &host->online)
        survey->count = processor + 1;
    return survey->count;
}

/* Where the siblings are unknown, each processor passes for a core. */
static bool read_cores(hd_host_survey *survey)
{
    hd_processor_mask done = {0};
    bool is_known = true;
    HD_EACH_PROCESSOR(first, &survey->host->online) {
        if (hd_mask_has(&done, first))
            continue;
        hd_processor_mask siblings = {0};
        is_known = is_known && hd_os_core_processors(survey->root, first, &siblings);
        hd_mask_add(&siblings, first);
        hd_mask_remove_all(&siblings, &done);
        HD_EACH_PROCESSOR(sibling, &siblings) {
            if (sibling < survey->count)
                survey->processors[sibling].core = first;
        }
        hd_mask_add_all(&done, &siblings);
    }
    return is_known;
}

/* A node may have memory and no processors. */
static bool read_nodes(hd_host_survey *survey)
{
    hd_processor_mask nodes = {0}, homeless = survey->host->online;
    hd_os_online_nodes(survey->root, &nodes);
    HD_EACH_PROCESSOR(node, &nodes) {
        hd_processor_mask members = {0};
        hd_os_node_processors(survey->root, node, &members);
        HD_EACH_PROCESSOR(member, &members) {
            if (member < survey->count)
                survey->processors[member].node = node;
        }
        hd_mask_remove_all(&homeless, &members);
    }
    return hd_mask_count(&homeless) == 0;
}

static bool read_throttling(const hd_host_survey *survey, hd_throttling *now)
{
    return hd_os_read_throttling(&survey->quota, &now->periods, &now->throttled_periods,
                                 &now->throttled_ns);
}

static bool read_quota(hd_host_survey *survey)
{
    hd_host_record *host = survey->host;
    if (!hd_os_find_quota(survey->root, &survey->quota))
        return false;
    host->cgroup_version = (uint32_t)survey->quota.group.version;
    host->quota_us = survey->quota.quota_us;
    host->period_us = survey->quota.period_us;
    return !host->quota_us || read_throttling(survey, &survey->first_throttling);
}

static void keep_first_time(uint32_t processor, hd_processor_time time, void *context)
{
    hd_host_survey *survey = context;
    if (processor < survey->count)
        survey->first_times[processor] = time;
}

void hd_host_survey_start(hd_host_survey *survey, hd_processor_record *processors,
                          hd_processor_time *first_times, uint64_t now_ns)
{
    survey->processors = processors;
    survey->first_times = first_times;
    survey->first_ns = now_ns;
    uint32_t *knows = &survey->host->knows;
    *knows |=
        hd_os_each_processor_time(survey->root, keep_first_time, survey) ? HD_HOST_KNOWS_LOAD : 0;
    *knows |= read_quota(survey) ? HD_HOST_KNOWS_QUOTA : 0;
    *knows |= read_cores(survey) ? HD_HOST_KNOWS_CORES : 0;
    *knows |= read_nodes(survey) ? HD_HOST_KNOWS_NODES : 0;
}

/* The kernel's count of waiting for I/O can go backwards. */
static uint64_t growth(uint64_t first, uint64_t now)
{
    return now - HD_MIN(first, now);
}

static void keep_time(uint32_t processor, hd_processor_time time, void *context)
{
    hd_host_survey *survey = context;
    if (processor >= survey->count || !survey->first_times[processor].counted_ns)
        return;
    const hd_processor_time *first = &survey->first_times[processor];
    hd_processor_record *record = &survey->processors[processor];
    record->idle_ns = growth(first->idle_ns, time.idle_ns);
    record->stolen_ns = growth(first->stolen_ns, time.stolen_ns);
    record->counted_ns = growth(first->counted_ns, time.counted_ns);
}

void hd_host_survey_update(hd_host_survey *survey, uint64_t now_ns)
{
    hd_host_record *host = survey->host;
    if (host->knows & HD_HOST_KNOWS_LOAD)
        hd_os_each_processor_time(survey->root, keep_time, survey);
    const hd_throttling *first = &survey->first_throttling;
    hd_throttling now;
    if (host->quota_us && host->knows & HD_HOST_KNOWS_QUOTA && read_throttling(survey, &now))
        host->throttling = (hd_throttling){growth(first->periods, now.periods),
                                           growth(first->throttled_periods, now.throttled_periods),
                                           growth(first->throttled_ns, now.throttled_ns)};
    host->watched_ns = now_ns - survey->first_ns;
}
