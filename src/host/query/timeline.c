#include "host/query/timeline.h"

#include "host/store/overview.h"

hd_timeline *hd_timeline_new(const hd_job *job, const hd_filter *filter, guint most_rows,
                             guint columns)
{
    GArray *bands = hd_bands_new(job, filter, most_rows);
    bool by_thread = bands->len == 1 && g_array_index(bands, hd_band, 0).ranks == 1;
    hd_timeline *timeline = g_new(hd_timeline, 1);
    *timeline = (hd_timeline){.bands = bands,
                              .by_thread = by_thread,
                              .rows = by_thread ? 0 : bands->len,
                              .most_rows = most_rows,
                              .columns = columns,
                              .from_ns = filter->from_ns,
                              .to_ns = filter->to_ns ? filter->to_ns : job->wall_ns,
                              .cells = g_new0(hd_timeline_cell, (size_t)most_rows * columns)};
    return timeline;
}

void hd_timeline_free(hd_timeline *timeline)
{
    g_array_unref(timeline->bands);
    g_free(timeline->cells);
    g_free(timeline);
}

/* Positions are in columns, so a span adds to each column that it overlaps. */
static void add_span(hd_timeline_cell *row, hd_state state, double start, double end,
                     double column_ns)
{
    for (guint column = (guint)start; column < end; column++)
        row[column].state_ns[state] += (MIN(end, column + 1) - MAX(start, column)) * column_ns;
}

static void add_thread(const hd_timeline *timeline, hd_timeline_cell *row,
                       const hd_thread_profile *thread)
{
    hd_bin_layout layout =
        hd_bin_layout_of(thread, timeline->from_ns, timeline->to_ns, timeline->columns);
    double filled_ns = layout.column_ns / HD_BIN_FULL, start, end;
    for (guint i = 0; i < thread->bins->len; i++) {
        hd_bin_record bin = g_array_index(thread->bins, hd_bin_record, i);
        if (!bin.filled || !hd_bin_span(&layout, i, &start, &end))
            continue;
        hd_state state = hd_cost_at(thread->costs, bin.total)->state;
        add_span(row, state, start, end, filled_ns * bin.filled);
    }
}

guint hd_timeline_add_thread(hd_timeline *timeline, int32_t rank, const hd_thread_profile *thread)
{
    if (timeline->to_ns <= timeline->from_ns || !thread->costs->len ||
        (timeline->by_thread && thread->flags & HD_THREAD_MPI_HELPER))
        return HD_NO_ROW;
    timeline->threads++;
    if (timeline->by_thread)
        timeline->rows = MIN(timeline->threads, timeline->most_rows);
    guint row = timeline->by_thread ? timeline->rows - 1 : hd_band_of(timeline->bands, rank);
    add_thread(timeline, hd_timeline_row(timeline, row), thread);
    return row;
}

void hd_timeline_add(const hd_process *process, const GArray *threads, void *context)
{
    for (guint i = 0; i < threads->len; i++)
        hd_timeline_add_thread(context, process->rank,
                               &g_array_index(threads, hd_thread_profile, i));
}

static void add_stored_row(hd_timeline *timeline, guint row, const uint64_t *state_ns)
{
    double width = (double)timeline->columns / HD_OVERVIEW_COLUMNS;
    for (guint column = 0; column < HD_OVERVIEW_COLUMNS; column++) {
        for (hd_state state = 0; state < HD_STATE_COUNT; state++)
            add_span(hd_timeline_row(timeline, row), state, column * width,
                     MIN((column + 1) * width, timeline->columns), (double)*state_ns++ / width);
    }
}

static bool add_stored(hd_timeline *timeline, hd_recording *recording, const hd_filter *filter)
{
    if (filter->ranks || hd_filter_has_window(filter) || timeline->by_thread ||
        timeline->most_rows != HD_OVERVIEW_BANDS)
        return false;
    g_autofree uint64_t *state_ns = g_new(uint64_t, timeline->rows * HD_OVERVIEW_ROW_SIZE);
    for (guint row = 0; row < timeline->rows; row++) {
        if (!hd_overview_read_band(recording, row, &state_ns[row * HD_OVERVIEW_ROW_SIZE]))
            return false;
    }
    for (guint row = 0; row < timeline->rows; row++)
        add_stored_row(timeline, row, &state_ns[row * HD_OVERVIEW_ROW_SIZE]);
    for (guint i = 0; i < recording->job->processes->len; i++)
        timeline->threads += g_array_index(recording->job->processes, hd_process, i).threads;
    return true;
}

hd_timeline *hd_timeline_read(hd_recording *recording, const hd_filter *filter, guint most_rows,
                              guint columns, GError **error)
{
    g_autoptr(hd_timeline) timeline = hd_timeline_new(recording->job, filter, most_rows, columns);
    hd_filter by_time = hd_filter_by_time(filter);
    if (!add_stored(timeline, recording, filter) &&
        !hd_visit_processes(recording, &by_time, hd_timeline_add, timeline, error))
        return NULL;
    return g_steal_pointer(&timeline);
}

char *hd_timeline_row_name(const hd_timeline *timeline, guint row)
{
    if (timeline->by_thread && row + 1 == timeline->rows && timeline->threads > timeline->rows)
        return g_strdup_printf("threads %u-%u", row, timeline->threads - 1);
    if (timeline->by_thread)
        return g_strdup_printf("thread %u", row);
    const hd_band *band = &g_array_index(timeline->bands, hd_band, row);
    g_autofree char *name = hd_band_name(band);
    return g_strconcat(band->ranks > 1 ? "ranks " : "rank ", name, NULL);
}

double hd_timeline_cell_ns(const hd_timeline_cell *cell)
{
    double sum = 0;
    for (int state = 0; state < HD_STATE_COUNT; state++)
        sum += cell->state_ns[state];
    return sum;
}
