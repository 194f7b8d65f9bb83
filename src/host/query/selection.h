/* The filters of a report, and the costs that pass them. */
#pragma once

#include "host/model/rank_set.h"
#include "host/store/recording.h"

/* All zero lets everything pass. */
typedef struct {
    hd_rank_set *ranks;  /* NULL for all */
    hd_metric_id metric; /* among those of the job */
    bool physical;
    uint64_t from_ns, to_ns; /* from the start of the job; a to_ns of 0 is its end */
} hd_filter;

/* The same filter with thread time for its metric, for what has no meaning in any other. */
hd_filter hd_filter_by_time(const hd_filter *filter);

bool hd_filter_has_window(const hd_filter *filter);

/* False for HD_NO_RANK. */
bool hd_filter_has_rank(const hd_filter *filter, int32_t rank);

/* The path that the filter charges, and how much. */
static inline hd_id hd_cost_path(const hd_cost *cost, const hd_filter *filter)
{
    return filter->physical ? cost->physical : cost->path;
}

static inline uint64_t hd_cost_value(const hd_cost *cost, const hd_filter *filter)
{
    return hd_cost_values(cost)[filter->metric];
}

/* The costs of the chosen ranks and period, not to be changed. They hold all metrics of the same
 * kind as the filter's. It reads the processes' own data only for a step, or a filter on ranks or
 * time. */
hd_costs *hd_select_costs(hd_recording *recording, const hd_filter *filter, GError **error);

/* The same for the exact metrics, of which the job may have none. */
hd_costs *hd_select_exact_costs(hd_recording *recording, hd_rank_set *ranks, GError **error);

/* Receives the hd_thread_profile array of a process, with each thread's costs cut to the period. */
typedef void hd_process_visitor(const hd_process *process, const GArray *threads, void *context);

/* Loads the chosen ranks' processes one at a time, by rising step and rank, and shows progress. */
bool hd_visit_processes(hd_recording *recording, const hd_filter *filter, hd_process_visitor *visit,
                        void *context, GError **error);

/* The time that a thread's bin measured between two moments. */
double hd_bin_time_ns(const hd_thread_profile *thread, guint bin, uint64_t from_ns, uint64_t to_ns);
