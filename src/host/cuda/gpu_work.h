/* The GPU's metrics, summed by what ran and by the line of the program that it came from. */
#pragma once

#include "host/cuda/gpu_losses.h"
#include "host/query/selection.h"

typedef struct {
    hd_id function; /* a kernel, or the marker of a kind of copy; 0 in a row of idleness */
    hd_id site;     /* the innermost line of the user's own, or else the innermost caller */
    uint64_t time_ns, wait_ns, idle_ns;
    uint64_t launches, copies, bytes;
} hd_gpu_row;

typedef struct {
    hd_gpu_row total;
    hd_gpu_losses losses;
    GArray *work, *idleness; /* hd_gpu_row, the costliest first */
} hd_gpu_work;

/* Of the filter's ranks, over the whole run. NULL, with no error, if no GPU was profiled. */
hd_gpu_work *hd_gpu_work_read(hd_recording *recording, const hd_filter *filter, GError **error);
void hd_gpu_work_free(hd_gpu_work *work);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_gpu_work, hd_gpu_work_free)
