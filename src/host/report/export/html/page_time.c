#include "host/report/export/html/page_time.h"

#include "host/memory/sizes.h"
#include "host/query/function_timeline.h"
#include "host/query/slices.h"
#include "host/query/timeline.h"
#include "host/report/export/html/page_costs.h"
#include "host/report/memory_strip.h"
#include "host/report/pictures_json.h"

#include <math.h>

#define COLUMNS 240
#define MOST_SLICES 100
#define MOST_FUNCTIONS 7
#define VALUES_OF_ALL_RANKS 120000
#define VALUES_OF_THE_BANDS 160000

typedef struct {
    const hd_report *report;
    hd_slicing slicing;
    hd_timeline *states;
    GArray *sites; /* of the functions that have a colour */
    guint *function_of_path;
    double *function_ns; /* by row of the timeline, function and column */
    GPtrArray *tables;   /* hd_page_costs, by set of ranks */
    hd_page_costs *band; /* of the process in hand; NULL if one band is all */
} reading;

static hd_function_timeline functions_in(const reading *work, guint row)
{
    return (hd_function_timeline){work->sites, COLUMNS, work->states->from_ns, work->states->to_ns,
                                  &work->function_ns[(size_t)row * (MOST_FUNCTIONS + 1) * COLUMNS]};
}

static void add_slices(const hd_cost *cost, hd_metric_id metric, const double *parts, double scale,
                       void *context)
{
    const reading *work = context;
    hd_page_costs_add(cost, metric, parts, scale, work->tables->pdata[work->tables->len - 1]);
    if (work->band)
        hd_page_costs_add(cost, metric, parts, scale, work->band);
}

static void add_process(const hd_process *process, const GArray *threads, void *context)
{
    reading *work = context;
    if (work->states->bands->len > 1)
        work->band = work->tables->pdata[hd_band_of(work->states->bands, process->rank)];
    for (guint i = 0; i < threads->len; i++) {
        const hd_thread_profile *thread = &g_array_index(threads, hd_thread_profile, i);
        hd_slice_thread(work->report->job->paths, &work->slicing, thread, add_slices, work);
        guint row = hd_timeline_add_thread(work->states, process->rank, thread);
        if (row == HD_NO_ROW)
            continue;
        hd_function_timeline functions = functions_in(work, row);
        hd_function_timeline_add(&functions, work->function_of_path, &work->report->filter, thread);
    }
}

/* Percentages by function and column. The last function stands for all others. */
static json_t *row_functions_json(const reading *work, guint row)
{
    hd_function_timeline functions = functions_in(work, row);
    json_t *lists = json_array();
    for (guint function = 0; function <= work->sites->len; function++) {
        json_t *list = json_array();
        for (guint column = 0; column < COLUMNS; column++)
            json_array_append_new(
                list, json_integer(
                          lround(100 * hd_function_timeline_share(&functions, function, column))));
        json_array_append_new(lists, list);
    }
    return lists;
}

static json_t *timeline_json(const reading *work, const hd_memory_sizes *memory)
{
    json_t *timeline = hd_json_timeline(work->states), *functions = json_array();
    for (guint row = 0; row < work->states->rows; row++)
        json_object_set_new(json_array_get(json_object_get(timeline, "rows"), row), "functions",
                            row_functions_json(work, row));
    for (guint i = 0; i < work->sites->len; i++)
        json_array_append_new(functions, hd_json_site(work->report->job->paths,
                                                      g_array_index(work->sites, hd_id, i)));
    json_object_set_new(timeline, "functions", functions);
    json_object_set_new(timeline, "resident_bytes",
                        hd_json_memory_strip(memory->most_bytes, COLUMNS));
    return timeline;
}

static GPtrArray *new_tables(const hd_report *report, const hd_page_ranks *ranks,
                             const hd_page_tree *tree, const GPtrArray *orders, guint slices)
{
    GPtrArray *tables = g_ptr_array_new_with_free_func((GDestroyNotify)hd_page_costs_free);
    for (guint i = 0; i < ranks->sets->len; i++)
        g_ptr_array_add(tables, hd_page_costs_new(report, tree, orders->pdata[i], slices,
                                                  i < ranks->bands->len
                                                      ? MIN(VALUES_OF_THE_BANDS / ranks->bands->len,
                                                            VALUES_OF_ALL_RANKS)
                                                      : VALUES_OF_ALL_RANKS));
    return tables;
}

json_t *hd_page_add_time(const hd_report *report, const hd_costs *sampled,
                         const hd_page_ranks *ranks, const hd_page_tree *tree,
                         const GPtrArray *orders, json_t *data, GError **error)
{
    hd_filter filter = hd_filter_by_time(&report->filter);
    filter.ranks = ranks->read;
    hd_slicing slicing = hd_slicing_of(report->job, &filter, MOST_SLICES);
    g_autoptr(hd_timeline) states =
        hd_timeline_new(report->job, &filter, HD_PAGE_MOST_BANDS, COLUMNS);
    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(hd_id));
    g_autofree guint *function_of_path =
        hd_function_rows(report->job->paths, sampled, &filter, MOST_FUNCTIONS, sites);
    g_autofree double *function_ns =
        g_new0(double, (size_t)HD_PAGE_MOST_BANDS *(MOST_FUNCTIONS + 1) * COLUMNS);
    g_autoptr(GPtrArray) tables = new_tables(report, ranks, tree, orders, slicing.count);
    reading work = {report, slicing, states, sites, function_of_path, function_ns, tables, NULL};
    if (!hd_visit_processes(report->recording, &(hd_filter){.ranks = ranks->read}, add_process,
                            &work, error))
        return NULL;
    g_autoptr(hd_memory_sizes) memory =
        hd_memory_sizes_read(report->recording, &filter, COLUMNS, false, error);
    if (!memory)
        return NULL;
    json_object_set_new(data, "timeline", timeline_json(&work, memory));
    json_object_set_new(
        data, "slicing",
        json_pack("{so si}", "seconds", hd_json_seconds(slicing.slice_ns), "count", slicing.count));
    json_t *sliced = json_array();
    for (guint i = 0; i < tables->len; i++)
        json_array_append_new(sliced, hd_page_costs_json(tables->pdata[i]));
    return sliced;
}
