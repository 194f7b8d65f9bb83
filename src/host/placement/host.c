#include "host/placement/host.h"

#include "core/base/attributes.h"
#include "host/util/figures.h"

#define LEAST_WATCHED_NS (150 * HD_MILLISECOND)
#define LEAST_IDLE_SHARE 0.7
#define LEAST_BUSY_SHARE 0.1

hd_host *hd_host_new(const char *name)
{
    hd_host *host = g_new0(hd_host, 1);
    host->name = g_strdup(name);
    host->processors = g_array_new(FALSE, TRUE, sizeof(hd_processor_record));
    host->processes = g_array_new(FALSE, TRUE, sizeof(hd_placed_process));
    host->threads = g_array_new(FALSE, TRUE, sizeof(hd_placed_thread));
    host->neighbours = g_array_new(FALSE, TRUE, sizeof(hd_neighbour));
    return host;
}

void hd_host_free(hd_host *host)
{
    g_array_unref(host->processors);
    g_array_unref(host->processes);
    g_array_unref(host->threads);
    g_array_unref(host->neighbours);
    g_free(host->name);
    g_free(host);
}

static void drop_own_neighbours(hd_host *host)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (guint i = 0; host->neighbours->len && i < host->processes->len; i++)
        g_hash_table_add(known, GINT_TO_POINTER(HD_PROCESS_OF(host, i)->pid));
    for (guint i = host->neighbours->len; i-- > 0;) {
        int32_t pid = g_array_index(host->neighbours, hd_neighbour, i).pid;
        if (!g_hash_table_add(known, GINT_TO_POINTER(pid)))
            g_array_remove_index_fast(host->neighbours, i);
    }
}

void hd_host_complete(hd_host *host)
{
    hd_host_record *facts = &host->facts;
    /* The process that made the survey may have had a narrower cpuset than the others. */
    for (guint i = 0; i < host->threads->len; i++) {
        hd_mask_add_all(&facts->available, &HD_THREAD_OF(host, i)->allowed);
        hd_mask_add_all(&facts->online, &HD_THREAD_OF(host, i)->used);
    }
    hd_mask_add_all(&facts->online, &facts->available);
    HD_EACH_PROCESSOR(processor, &facts->online) {
        while (host->processors->len <= processor)
            g_array_append_vals(host->processors,
                                &(hd_processor_record){.core = host->processors->len}, 1);
        hd_processor_record *record = HD_PROCESSOR_OF(host, processor);
        if (!(facts->knows & HD_HOST_KNOWS_CORES) || record->core > processor)
            record->core = processor;
    }
    drop_own_neighbours(host);
}

uint64_t hd_host_span_ns(const hd_host *host)
{
    uint64_t start_ns = UINT64_MAX, end_ns = 0;
    for (guint i = 0; i < host->processes->len; i++) {
        start_ns = MIN(start_ns, HD_PROCESS_OF(host, i)->start_ns);
        end_ns = MAX(end_ns, HD_PROCESS_OF(host, i)->end_ns);
    }
    return end_ns - MIN(start_ns, end_ns);
}

bool hd_host_knows_load(const hd_host *host)
{
    return host->facts.knows & HD_HOST_KNOWS_LOAD &&
           host->facts.watched_ns >= MAX(LEAST_WATCHED_NS, hd_host_span_ns(host) / 2);
}

static double share_of(const hd_host *host, uint32_t processor, uint64_t ns)
{
    uint64_t counted_ns = HD_PROCESSOR_OF(host, processor)->counted_ns;
    return counted_ns ? MIN((double)ns / (double)counted_ns, 1) : 0;
}

double hd_idle_share(const hd_host *host, uint32_t processor)
{
    return share_of(host, processor, HD_PROCESSOR_OF(host, processor)->idle_ns);
}

double hd_stolen_share(const hd_host *host, uint32_t processor)
{
    return share_of(host, processor, HD_PROCESSOR_OF(host, processor)->stolen_ns);
}

hd_processor_mask hd_cores_of(const hd_host *host, const hd_processor_mask *processors)
{
    hd_processor_mask cores = {0};
    HD_EACH_PROCESSOR(processor, processors)
        hd_mask_add(&cores, HD_PROCESSOR_OF(host, processor)->core);
    return cores;
}

hd_processor_mask hd_idle_cores(const hd_host *host)
{
    hd_processor_mask taken = {0}, idle = {0};
    if (!hd_host_knows_load(host))
        return idle;
    HD_EACH_PROCESSOR(processor, &host->facts.online) {
        if (hd_idle_share(host, processor) < LEAST_IDLE_SHARE)
            hd_mask_add(&taken, HD_PROCESSOR_OF(host, processor)->core);
    }
    HD_EACH_PROCESSOR(processor, &host->facts.available) {
        if (!hd_mask_has(&taken, HD_PROCESSOR_OF(host, processor)->core))
            hd_mask_add(&idle, processor);
    }
    return idle;
}

bool hd_thread_is_busy(const hd_host *host, const hd_placed_thread *thread)
{
    const hd_placed_process *process = HD_PROCESS_OF(host, thread->process);
    return (double)thread->cpu_ns + (double)thread->queued_ns >
           LEAST_BUSY_SHARE * (double)(process->end_ns - process->start_ns);
}

char *hd_mask_format(const hd_processor_mask *mask)
{
    g_autoptr(hd_rank_set) set = hd_rank_set_new();
    HD_EACH_PROCESSOR(processor, mask)
        hd_rank_set_add(set, (int32_t)processor);
    return hd_rank_set_format(set);
}

char *hd_host_words(const hd_host *host)
{
    const hd_host_record *facts = &host->facts;
    hd_processor_mask cores = hd_cores_of(host, &facts->online), nodes = {0};
    HD_EACH_PROCESSOR(processor, &facts->online)
        hd_mask_add(&nodes, HD_PROCESSOR_OF(host, processor)->node);
    GString *words = g_string_new(hd_count_of(hd_mask_count(&facts->online), "processor").text);
    if (facts->knows & HD_HOST_KNOWS_CORES)
        g_string_append_printf(words, " on %s", hd_count_of(hd_mask_count(&cores), "core").text);
    if (facts->knows & HD_HOST_KNOWS_NODES)
        g_string_append_printf(words, " in %s",
                               hd_count_of(hd_mask_count(&nodes), "NUMA node").text);
    g_autofree char *available = hd_mask_format(&facts->available);
    if (!hd_masks_are_equal(&facts->available, &facts->online))
        g_string_append_printf(words, "; the job may use %s", available);
    if (facts->quota_us && facts->period_us)
        g_string_append_printf(words, "; a quota of %.3g processor%s",
                               (double)facts->quota_us / (double)facts->period_us,
                               facts->quota_us == facts->period_us ? "" : "s");
    if (facts->throttling.periods)
        g_string_append_printf(words, ", which ran out in %.0f%% of its periods",
                               100 * (double)facts->throttling.throttled_periods /
                                   (double)facts->throttling.periods);
    return g_string_free(g_string_append_c(words, '.'), FALSE);
}
