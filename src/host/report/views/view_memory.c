/* The resident memory of each host and rank over time, and the code that made it grow. */
#include "core/base/attributes.h"
#include "core/metrics/list.h"
#include "host/memory/limit_words.h"
#include "host/memory/sizes.h"
#include "host/report/each_step.h"
#include "host/report/memory_strip.h"
#include "host/report/text/names.h"
#include "host/report/text/text_table.h"

#define COLUMNS 32
#define MOST_HOSTS 8
#define MOST_RANKS 16
#define MOST_LINES 8

#define ROW(rows, index) (&g_array_index(rows, hd_memory_row, index))

typedef struct {
    hd_id site;
    uint64_t resident_bytes, faults, refault_ns;
} line_cost;

static int highest_first(gconstpointer a, gconstpointer b)
{
    const hd_memory_row *first = a, *second = b;
    return (first->peak_bytes < second->peak_bytes) - (first->peak_bytes > second->peak_bytes);
}

static int largest_first(gconstpointer a, gconstpointer b)
{
    const line_cost *first = a, *second = b;
    if (first->resident_bytes != second->resident_bytes)
        return first->resident_bytes < second->resident_bytes ? 1 : -1;
    return (first->faults < second->faults) - (first->faults > second->faults);
}

static uint64_t value_of(const hd_costs *costs, const hd_cost *cost, hd_metric_id metric)
{
    return metric < costs->width ? hd_cost_values(cost)[metric] : 0;
}

/* What memset or malloc was charged goes to the line that called it. */
static GArray *lines_of(const hd_report *report, GError **error)
{
    const hd_job *job = report->job;
    hd_filter by_time = hd_filter_by_time(&report->filter);
    g_autoptr(hd_costs) costs = report->metric->kind == HD_METRIC_SAMPLED
                                    ? hd_costs_ref(report->costs)
                                    : hd_select_costs(report->recording, &by_time, error);
    if (!costs)
        return NULL;
    hd_metric_id resident = hd_metrics_find(job->metrics, hd_metric_resident.name),
                 faults = hd_metrics_find(job->metrics, hd_metric_faults.name),
                 refault = hd_metrics_find(job->metrics, hd_metric_refault.name);
    GArray *lines = g_array_new(FALSE, TRUE, sizeof(line_cost));
    g_autofree guint *numbers = g_new0(guint, job->paths->sites->len);
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        line_cost more = {0, value_of(costs, cost, resident), value_of(costs, cost, faults),
                          value_of(costs, cost, refault)};
        if (!more.resident_bytes && !more.faults && !more.refault_ns)
            continue;
        hd_id path = hd_past_standard_code(job->paths, hd_cost_path(cost, &by_time));
        hd_id site = hd_paths_path(job->paths, path)->site;
        if (!numbers[site])
            numbers[site] = g_array_set_size(lines, lines->len + 1)->len;
        line_cost *line = &g_array_index(lines, line_cost, numbers[site] - 1);
        *line = (line_cost){site, line->resident_bytes + more.resident_bytes,
                            line->faults + more.faults, line->refault_ns + more.refault_ns};
    }
    g_array_sort(lines, largest_first);
    return lines;
}

static void print_rest(const hd_text *text, guint count, guint shown, const char *noun)
{
    if (count > shown)
        hd_text_line(text, HD_STYLE_FAINT, "  and %s; choose some with --ranks, or use --json.",
                     hd_count_of(count - shown, noun).text);
}

static void print_hosts(const hd_text *text, const GArray *hosts)
{
    static const hd_column columns[] = {
        {"host", HD_COLUMN_TEXT},        {"ranks", HD_COLUMN_NUMBER}, {"peak", HD_COLUMN_NUMBER},
        {"limit", HD_COLUMN_NUMBER},     {"used", HD_COLUMN_NUMBER},  {"set by", HD_COLUMN_TEXT},
        {"over time", HD_COLUMN_PICTURE}};
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < MIN(hosts->len, MOST_HOSTS); i++) {
        const hd_memory_row *host = ROW(hosts, i);
        uint64_t limit = host->limit.bytes;
        hd_text_table_cell(table, "%s", host->host);
        hd_text_table_figure(table, hd_count(host->ranks));
        hd_text_table_figure(table, hd_bytes(host->peak_bytes));
        hd_text_table_cell(table, "%s", limit ? hd_bytes(limit).text : "");
        hd_text_table_cell(table, "%s",
                           limit ? hd_percent((double)host->peak_bytes, (double)limit).text : "");
        hd_text_table_cell(table, "%s", limit ? hd_limit_source_name(host->limit.source) : "");
        hd_text_table_take(table,
                           hd_memory_strip(text, host->bytes, COLUMNS, ROW(hosts, 0)->peak_bytes));
    }
    hd_text_table_print(table, text);
    print_rest(text, hosts->len, MOST_HOSTS, "smaller host");
}

static uint64_t bytes_a_second(const hd_growth *growth)
{
    return growth->ns
               ? (uint64_t)MIN((double)growth->bytes / (double)growth->ns * HD_SECOND, 0x1p62)
               : 0;
}

static void print_ranks(const hd_text *text, const GArray *ranks)
{
    static const hd_column columns[] = {
        {"rank", HD_COLUMN_NUMBER},    {"peak", HD_COLUMN_NUMBER},
        {"growth", HD_COLUMN_NUMBER},  {"page faults", HD_COLUMN_NUMBER},
        {"swapped", HD_COLUMN_NUMBER}, {"over time", HD_COLUMN_PICTURE}};
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < MIN(ranks->len, MOST_RANKS); i++) {
        const hd_memory_row *rank = ROW(ranks, i);
        uint64_t pace = bytes_a_second(&rank->steady);
        hd_text_table_cell(table, "%d", rank->rank);
        hd_text_table_figure(table, hd_bytes(rank->peak_bytes));
        hd_text_table_cell(table, "%s%s", pace ? hd_bytes(pace).text : "", pace ? "/s" : "");
        hd_text_table_figure(table, hd_count(rank->faults));
        hd_text_table_cell(table, "%s",
                           rank->swapped_bytes ? hd_bytes(rank->swapped_bytes).text : "");
        hd_text_table_take(table,
                           hd_memory_strip(text, rank->bytes, COLUMNS, ROW(ranks, 0)->peak_bytes));
    }
    hd_text_table_print(table, text);
    print_rest(text, ranks->len, MOST_RANKS, "smaller rank");
}

static void print_lines(const hd_report *report, const hd_text *text, const GArray *lines)
{
    static const hd_column columns[] = {{"resident", HD_COLUMN_NUMBER},
                                        {"faults", HD_COLUMN_NUMBER},
                                        {"refault", HD_COLUMN_NUMBER},
                                        {"function", HD_COLUMN_NAME},
                                        {"place", HD_COLUMN_PLACE}};
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < MIN(lines->len, MOST_LINES); i++) {
        const line_cost *line = &g_array_index(lines, line_cost, i);
        hd_text_table_figure(table, hd_bytes(line->resident_bytes));
        hd_text_table_figure(table, hd_count(line->faults));
        hd_text_table_cell(table, "%s",
                           line->refault_ns ? hd_nanoseconds(line->refault_ns).text : "");
        hd_text_table_cell(table, "%s", hd_site_name(report->job->paths, line->site));
        hd_text_table_site(table, report->job->paths, line->site);
    }
    hd_text_newline(text);
    hd_text_line(text, HD_STYLE_STRONG, "The lines that touched that memory first");
    hd_text_table_print(table, text);
    hd_text_line(text, HD_STYLE_FAINT, "For whole call paths, use --view tree --metric resident.");
}

static bool print_memory(const hd_report *report, const hd_text *text, GError **error)
{
    g_autoptr(hd_memory_sizes) sizes =
        hd_memory_sizes_read(report->recording, &report->filter, COLUMNS, true, error);
    g_autoptr(GArray) lines = sizes ? lines_of(report, error) : NULL;
    if (!lines)
        return false;
    if (!sizes->ranks->len) {
        hd_text_line(text, HD_STYLE_PLAIN, "No memory was measured here.");
        return true;
    }
    g_array_sort(sizes->hosts, highest_first);
    g_array_sort(sizes->ranks, highest_first);
    hd_text_line(text, HD_STYLE_STRONG, "Resident memory from %s to %s%s",
                 hd_nanoseconds(sizes->from_ns).text, hd_nanoseconds(sizes->to_ns).text,
                 text->unicode ? "" : ", drawn in tenths of the highest peak");
    print_hosts(text, sizes->hosts);
    hd_text_newline(text);
    print_ranks(text, sizes->ranks);
    if (lines->len)
        print_lines(report, text, lines);
    return true;
}

static json_t *row_json(const hd_memory_row *row)
{
    hd_memory_limit limit = row->limit;
    return json_pack("{so sI so ss? sI sI sI so}", "host", hd_json_text(row->host), "peak_bytes",
                     (json_int_t)row->peak_bytes, "limit_bytes",
                     limit.bytes ? json_integer((json_int_t)limit.bytes) : json_null(),
                     "limit_source", limit.bytes ? hd_limit_source_name(limit.source) : NULL,
                     "faults", (json_int_t)row->faults, "major_faults",
                     (json_int_t)row->major_faults, "swapped_bytes", (json_int_t)row->swapped_bytes,
                     "bytes", hd_json_memory_strip(row->bytes, COLUMNS));
}

static json_t *lines_json(const hd_report *report, const GArray *lines)
{
    json_t *list = json_array();
    for (guint i = 0; i < lines->len; i++) {
        const line_cost *line = &g_array_index(lines, line_cost, i);
        json_t *entry = hd_json_site(report->job->paths, line->site);
        hd_json_set_amount(entry, "resident_", HD_UNIT_BYTES, line->resident_bytes);
        json_object_set_new(entry, "faults", json_integer((json_int_t)line->faults));
        hd_json_set_amount(entry, "refault_", HD_UNIT_NANOSECONDS, line->refault_ns);
        json_array_append_new(list, entry);
    }
    return list;
}

static bool add_memory(const hd_report *report, json_t *root, GError **error)
{
    g_autoptr(hd_memory_sizes) sizes =
        hd_memory_sizes_read(report->recording, &report->filter, COLUMNS, true, error);
    g_autoptr(GArray) lines = sizes ? lines_of(report, error) : NULL;
    if (!lines)
        return false;
    json_t *hosts = json_array(), *ranks = json_array();
    for (guint i = 0; i < sizes->hosts->len; i++) {
        json_t *host = row_json(ROW(sizes->hosts, i));
        json_object_set_new(host, "ranks", json_integer(ROW(sizes->hosts, i)->ranks));
        json_array_append_new(hosts, host);
    }
    for (guint i = 0; i < sizes->ranks->len; i++) {
        json_t *rank = row_json(ROW(sizes->ranks, i));
        json_object_set_new(rank, "rank", json_integer(ROW(sizes->ranks, i)->rank));
        json_object_set_new(
            rank, "growth_bytes_per_second",
            json_integer((json_int_t)bytes_a_second(&ROW(sizes->ranks, i)->steady)));
        json_array_append_new(ranks, rank);
    }
    json_object_set_new(root, "memory_use",
                        json_pack("{so so so so so}", "from_seconds",
                                  hd_json_seconds(sizes->from_ns), "to_seconds",
                                  hd_json_seconds(sizes->to_ns), "hosts", hosts, "ranks", ranks,
                                  "lines", lines_json(report, lines)));
    return true;
}

static bool print_steps(const hd_report *report, const hd_text *text, GError **error)
{
    return hd_print_each_step(report, text, print_memory, error);
}

static bool add_steps(const hd_report *report, json_t *root, GError **error)
{
    return hd_add_each_step(report, root, "memory_use", add_memory, error);
}

const hd_view hd_view_memory = {.name = "memory", .text = print_steps, .json = add_steps};
