#include "host/report/export/html/page_data.h"

#include "host/report/export/html/page_costs.h"
#include "host/report/export/html/page_time.h"
#include "host/report/export/html/page_words.h"
#include "host/report/pictures_json.h"
#include "host/report/summary.h"
#include "host/report/text/names.h"

#define VALUES_OF_ALL_RANKS 60000
#define VALUES_OF_THE_BANDS 160000
#define MPI_SITES_OF_ALL_RANKS 200
#define MPI_SITES_OF_THE_BANDS 2560
#define LONGEST_LIST 600
#define LONGEST_TEXT 1000

typedef struct {
    hd_costs *sampled, *exact;
} all_costs;

static void clear_costs(all_costs *costs)
{
    g_clear_pointer(&costs->sampled, hd_costs_unref);
    g_clear_pointer(&costs->exact, hd_costs_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(all_costs, clear_costs)

/* The exact metrics know neither periods nor physical paths. */
static bool read_costs(const hd_report *report, hd_rank_set *ranks, all_costs *costs,
                       GError **error)
{
    hd_filter filter = hd_filter_by_time(&report->filter);
    filter.ranks = ranks;
    costs->sampled = ranks == report->filter.ranks && report->metric->kind == HD_METRIC_SAMPLED
                         ? hd_costs_ref(report->costs)
                         : hd_select_costs(report->recording, &filter, error);
    if (costs->sampled)
        costs->exact = hd_filter_has_window(&filter) || filter.physical
                           ? hd_costs_new(HD_BASIC_METRICS)
                           : hd_select_exact_costs(report->recording, ranks, error);
    return costs->exact != NULL;
}

static json_t *metrics_json(const hd_report *report, const all_costs *costs)
{
    json_t *list = json_array();
    for (hd_metric_id id = 0; id < report->job->metrics->len; id++) {
        const hd_metric *metric = hd_metric_at(report->job->metrics, id);
        const hd_costs *own = metric->kind == HD_METRIC_EXACT ? costs->exact : costs->sampled;
        bool has_any = id >= HD_BASIC_METRICS && id < own->width && hd_costs_total(own, id);
        if (id < HD_METRIC_SAMPLES || id == report->filter.metric || has_any)
            json_array_append_new(list,
                                  json_pack("{ss ss ss sb}", "name", metric->name, "words",
                                            metric->words, "unit", hd_unit_key(metric->unit),
                                            "has_periods", metric->kind == HD_METRIC_SAMPLED));
    }
    return list;
}

/* Cuts long texts and lists. Beside a list KEY that was cut, KEY_left_out says by how much. It
 * recurses, but a report's JSON is only a few levels deep. */
static json_t *trimmed(json_t *value)
{
    if (json_string_length(value) > LONGEST_TEXT) {
        g_autofree char *cut = hd_shorten_text(json_string_value(value), LONGEST_TEXT);
        json_string_set(value, cut);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        trimmed(json_array_get(value, i));
    g_autoptr(json_t) notes = json_is_object(value) ? json_object() : NULL;
    for (void *member = json_object_iter(value); member;
         member = json_object_iter_next(value, member)) {
        json_t *inner = json_object_iter_value(member);
        if (json_array_size(inner) > LONGEST_LIST) {
            g_autofree char *key = g_strconcat(json_object_iter_key(member), "_left_out", NULL);
            json_object_set_new(notes, key,
                                json_integer((json_int_t)json_array_size(inner) - LONGEST_LIST));
        }
        while (json_array_size(inner) > LONGEST_LIST)
            json_array_remove(inner, json_array_size(inner) - 1);
        trimmed(inner);
    }
    json_object_update(value, notes);
    return value;
}

/* A group is a choice of ranks. The first is all that the page has, and the bands follow. If those
 * hold only some of the ranks, a last group joins them. */
typedef struct {
    const hd_report *report;
    const hd_page_ranks *ranks;
    const hd_page_tree *tree;
    hd_page_source *source;
    json_t *groups;
    GPtrArray *orders; /* of the nodes, by set of ranks */
} grouping;

/* `ranks` is NULL for the first. Returns the group's order of nodes. */
static GArray *add_group(const grouping *work, const hd_rank_set *ranks, const all_costs *costs,
                         const hd_mpi_profile *mpi, guint sharers)
{
    GArray *order = hd_page_tree_order(work->tree, work->report, costs->sampled, costs->exact);
    g_autoptr(hd_page_costs) table =
        hd_page_costs_new(work->report, work->tree, order, 1,
                          MIN(VALUES_OF_THE_BANDS / sharers, VALUES_OF_ALL_RANKS));
    hd_page_costs_add_all(table, costs->sampled);
    hd_page_costs_add_all(table, costs->exact);
    json_t *words = trimmed(hd_page_mpi_words(
        work->report, mpi, MIN(MPI_SITES_OF_THE_BANDS / sharers, MPI_SITES_OF_ALL_RANKS)));
    hd_page_source_link(work->source, words);
    json_array_append_new(work->groups,
                          json_pack("{so so so}", "ranks", hd_json_rank_set(ranks), "whole",
                                    hd_page_costs_json(table), "mpi", words));
    return order;
}

/* The group that stands for a set of ranks. A single band is the same as all. */
static size_t group_of_set(const hd_page_ranks *ranks, guint set)
{
    return ranks->bands->len > 1 && (set < ranks->bands->len || ranks->is_part) ? set + 1 : 0;
}

static bool add_groups(const grouping *work, const all_costs *costs, GError **error)
{
    const hd_report *report = work->report;
    const hd_page_ranks *ranks = work->ranks;
    g_autoptr(hd_mpi_profile) mpi =
        hd_mpi_read_profile(report->recording, report->filter.ranks, error);
    g_autoptr(GPtrArray) mpis =
        mpi ? hd_mpi_read_profiles(report->recording, ranks->sets, error) : NULL;
    if (!mpis)
        return false;
    g_autoptr(GArray) order = add_group(work, NULL, costs, mpi, 1);
    for (guint i = 0; i < ranks->sets->len; i++) {
        g_auto(all_costs) own = {0};
        if (!group_of_set(ranks, i))
            g_ptr_array_add(work->orders, g_array_ref(order));
        else if (read_costs(report, ranks->sets->pdata[i], &own, error))
            g_ptr_array_add(work->orders,
                            add_group(work, ranks->sets->pdata[i], &own, mpis->pdata[i],
                                      i < ranks->bands->len ? ranks->bands->len : 1));
        else
            return false;
    }
    return true;
}

static bool add_profile(const hd_report *report, hd_page_source *source, json_t *data,
                        GError **error)
{
    g_auto(all_costs) costs = {0};
    if (!read_costs(report, report->filter.ranks, &costs, error))
        return false;
    g_auto(hd_page_ranks) ranks = hd_page_ranks_of(report, report->job->findings);
    g_autoptr(hd_page_tree) tree = hd_page_tree_new(report, costs.sampled, costs.exact);
    g_autoptr(json_t) groups = json_array();
    g_autoptr(GPtrArray) orders = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    if (!add_groups(&(grouping){report, &ranks, tree, source, groups, orders}, &costs, error))
        return false;
    g_autoptr(json_t) sliced =
        hd_page_add_time(report, costs.sampled, &ranks, tree, orders, data, error);
    if (!sliced)
        return false;
    for (guint i = 0; i < ranks.sets->len; i++)
        json_object_set(json_array_get(groups, group_of_set(&ranks, i)), "sliced",
                        json_array_get(sliced, i));
    hd_page_source_link(source,
                        trimmed(json_object_get(json_object_get(data, "timeline"), "functions")));
    hd_page_tree_add_json(tree, source, data);
    json_object_update_new(data, json_pack("{sO so sb}", "groups", groups, "metrics",
                                           metrics_json(report, &costs), "reads_some_ranks",
                                           ranks.is_part));
    return true;
}

static json_t *states_json(void)
{
    json_t *states = json_array();
    for (hd_state state = 0; state < HD_STATE_COUNT; state++)
        json_array_append_new(states, json_pack("{ss ss}", "key", hd_state_key(state), "label",
                                                hd_state_label(state)));
    return states;
}

static json_t *uses_json(const hd_job *job)
{
    json_t *uses = json_array();
    for (hd_time_use use = 0; use < HD_TIME_USES; use++)
        json_array_append_new(uses, json_pack("{ss ss}", "key", hd_time_use_key(use), "label",
                                              hd_account_label(job, use)));
    return uses;
}

static json_t *matrix_json(const hd_matrix *matrix)
{
    if (!matrix->total.messages)
        return json_null();
    json_t *object = hd_json_matrix(matrix);
    const hd_mpi_traffic *pair = &matrix->heaviest;
    json_object_set_new(object, "heaviest",
                        json_pack("{si si sI sI}", "source", pair->source, "dest", pair->dest,
                                  "messages", (json_int_t)pair->messages, "bytes",
                                  (json_int_t)pair->bytes));
    return object;
}

/* The findings and tables come as words, so few keys of the report's JSON are needed. */
static json_t *figures_of(const json_t *summary)
{
    static const char *const keys[] = {"command", "filter", "wall_seconds", "ranks",
                                       "exit",    "time",   "gpu"};
    json_t *figures = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_object_set(figures, keys[i], json_object_get(summary, keys[i]));
    return figures;
}

json_t *hd_page_data(const hd_report *report, GError **error)
{
    g_autoptr(json_t) summary = hd_report_json(report, NULL, error);
    g_autoptr(json_t) words = summary ? hd_page_words(report, error) : NULL;
    g_autoptr(hd_matrix) matrix =
        words ? hd_matrix_read(report->recording, &report->filter, HD_PAGE_MOST_BANDS, error)
              : NULL;
    if (!matrix)
        return NULL;
    g_autoptr(json_t) data =
        json_pack("{so sO so so so si}", "report", trimmed(figures_of(summary)), "words",
                  trimmed(words), "states", states_json(), "uses", uses_json(report->job), "matrix",
                  matrix_json(matrix), "step_count", report->job->steps->len);
    /* The lines that are named come first, as the room for source is limited. */
    g_autoptr(hd_page_source) source = hd_page_source_new(report->recording, data);
    hd_page_source_link(source, words);
    hd_page_source_link(source, json_object_get(data, "report"));
    return add_profile(report, source, data, error) ? g_steal_pointer(&data) : NULL;
}
