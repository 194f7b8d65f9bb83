/* What the threads were doing when: a grid of rows by periods, each cell split by state.
 * A row is a band of ranks, or a thread where only one rank is chosen. */
#pragma once

#include "host/query/bands.h"

typedef struct {
    double state_ns[HD_STATE_COUNT];
} hd_timeline_cell;

typedef struct {
    GArray *bands;
    bool by_thread;
    guint rows, most_rows, columns;
    guint threads; /* when there are more than rows, the last row holds the rest */
    uint64_t from_ns, to_ns;
    hd_timeline_cell *cells; /* row by row */
} hd_timeline;

hd_timeline *hd_timeline_new(const hd_job *job, const hd_filter *filter, guint most_rows,
                             guint columns);
void hd_timeline_free(hd_timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_timeline, hd_timeline_free)

/* The same, filled with the threads of the chosen ranks. */
hd_timeline *hd_timeline_read(hd_recording *recording, const hd_filter *filter, guint most_rows,
                              guint columns, GError **error);

/* Returns the row that took the thread, or HD_NO_ROW for one that is not drawn. */
#define HD_NO_ROW G_MAXUINT
guint hd_timeline_add_thread(hd_timeline *timeline, int32_t rank, const hd_thread_profile *thread);

/* An hd_process_visitor whose context is the timeline. */
void hd_timeline_add(const hd_process *process, const GArray *threads, void *context);

/* "rank 3", "ranks 4-7" or "thread 2", to be freed. */
char *hd_timeline_row_name(const hd_timeline *timeline, guint row);

double hd_timeline_cell_ns(const hd_timeline_cell *cell);

static inline hd_timeline_cell *hd_timeline_row(const hd_timeline *timeline, guint row)
{
    return &timeline->cells[(size_t)row * timeline->columns];
}

/* Where a thread's bins fall among equal columns. Positions are in columns. */
typedef struct {
    double column_ns, origin, width;
    guint columns;
} hd_bin_layout;

static inline hd_bin_layout hd_bin_layout_of(const hd_thread_profile *thread, uint64_t from_ns,
                                             uint64_t to_ns, guint columns)
{
    double column_ns = (double)(to_ns - from_ns) / columns;
    return (hd_bin_layout){column_ns, ((double)thread->origin_ns - (double)from_ns) / column_ns,
                           (double)thread->bin_ns / column_ns, columns};
}

/* False if the bin lies outside all columns. */
static inline bool hd_bin_span(const hd_bin_layout *layout, guint bin, double *start, double *end)
{
    *start = MAX(layout->origin + layout->width * bin, 0);
    *end = MIN(layout->origin + layout->width * (bin + 1), layout->columns);
    return *start < *end;
}
