/* A thread's costs in consecutive slices of time. They are shared out as for a filter's period, so
 * any run of slices adds up to what --from and --to give for it. */
#pragma once

#include "host/query/selection.h"

typedef struct {
    uint64_t from_ns, to_ns; /* as in a filter. The last slice runs to `to_ns` */
    uint64_t slice_ns;
    guint count;
} hd_slicing;

/* At most `most` slices of the filter's period, of a length that is easy to type. */
hd_slicing hd_slicing_of(const hd_job *job, const hd_filter *filter, guint most);

/* The cost has `scale` times `parts[i]` of the metric in slice i. */
typedef void hd_slices_visitor(const hd_cost *cost, hd_metric_id metric, const double *parts,
                               double scale, void *context);

/* Visits the sampled metrics but the count of samples. The thread must not be cut to a period. */
void hd_slice_thread(const hd_paths *paths, const hd_slicing *slicing,
                     const hd_thread_profile *thread, hd_slices_visitor *visit, void *context);
