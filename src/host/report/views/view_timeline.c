/* A picture of ranks by time, a character for each cell, and below it one of functions by time. */
#include "host/memory/sizes.h"
#include "host/report/memory_strip.h"
#include "host/report/pictures_json.h"
#include "host/report/report.h"
#include "host/report/text/names.h"
#include "host/store/overview.h"

#include <math.h>
#include <string.h>

#define MOST_ROWS HD_OVERVIEW_BANDS
#define WIDTH_IN_A_PIPE 100
#define JSON_COLUMNS 100
#define SHARE_WIDTH 8
#define NEARLY_ALL 0.9
#define MOST_FUNCTIONS 6
#define LEAST_DRAWN_SHARE 0.02
/* Functions are drawn from every process's own data, which takes too long for more ranks. */
#define MOST_RANKS_FOR_FUNCTIONS 256
/* Of more ranks, only the one with the highest peak has its memory drawn. */
#define MOST_RANKS_FOR_MEMORY 4096

static const char *const letters[HD_STATE_COUNT] = {"#", "s", ".", "m", "_"};
static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇"};

static hd_timeline *timeline_of(const hd_report *report, guint columns, GError **error)
{
    return hd_timeline_read(report->recording, &report->filter, MOST_ROWS, columns, error);
}

static void print_cell(const hd_text *text, const hd_timeline_cell *cell)
{
    hd_state most = HD_STATE_WORK;
    for (hd_state state = 0; state < HD_STATE_COUNT; state++)
        most = cell->state_ns[state] > cell->state_ns[most] ? state : most;
    double whole = hd_timeline_cell_ns(cell);
    if (whole == 0)
        hd_text_span(text, HD_STYLE_PLAIN, " ");
    else if (most != HD_STATE_WORK)
        hd_text_span(text, most == HD_STATE_MPI ? HD_STYLE_ADVICE : HD_STYLE_PLAIN, "%s",
                     letters[most]);
    else if (text->unicode)
        hd_text_span(text, HD_STYLE_ACCENT, "%s", blocks[lround(6 * cell->state_ns[most] / whole)]);
    else
        hd_text_span(text, HD_STYLE_ACCENT, "%s",
                     cell->state_ns[most] >= NEARLY_ALL * whole ? letters[most] : "+");
}

static void print_row(const hd_text *text, const hd_timeline *timeline, guint row, int name_width)
{
    g_autofree char *name = hd_timeline_row_name(timeline, row);
    hd_text_span(text, HD_STYLE_PLAIN, "  %-*s", name_width, name);
    double work_ns = 0, whole_ns = 0;
    for (guint column = 0; column < timeline->columns; column++) {
        const hd_timeline_cell *cell = &hd_timeline_row(timeline, row)[column];
        print_cell(text, cell);
        work_ns += cell->state_ns[HD_STATE_WORK];
        whole_ns += hd_timeline_cell_ns(cell);
    }
    hd_text_span(text, HD_STYLE_PLAIN, "%*s", SHARE_WIDTH, hd_percent(work_ns, whole_ns).text);
    hd_text_newline(text);
}

static void print_axis(const hd_text *text, const hd_timeline *timeline, int name_width)
{
    hd_figure from = hd_nanoseconds(timeline->from_ns);
    hd_text_span(text, HD_STYLE_FAINT, "  %*s%s%*s%*s", name_width, "", from.text,
                 MAX((int)timeline->columns - (int)strlen(from.text), 0),
                 hd_nanoseconds(timeline->to_ns).text, SHARE_WIDTH, "working");
    hd_text_newline(text);
}

static int name_width_for(const hd_report *report)
{
    int digits = g_snprintf(NULL, 0, "%d", report->job->ranks);
    bool banded = report->job->ranks > MOST_ROWS;
    return MAX((int)strlen("threads 31-99 "), banded ? (int)strlen("ranks - ") + 2 * digits : 0);
}

static bool shows_functions(const hd_report *report)
{
    const hd_rank_set *ranks = report->filter.ranks;
    return (ranks ? (int64_t)hd_rank_set_size(ranks) : report->job->ranks) <=
           MOST_RANKS_FOR_FUNCTIONS;
}

static hd_function_timeline *functions_of(const hd_report *report, guint columns, GError **error)
{
    return hd_function_timeline_read(report->recording, &report->filter, MOST_FUNCTIONS, columns,
                                     error);
}

static void print_function(const hd_text *text, const hd_function_timeline *timeline, guint row,
                           const char *name, int name_width)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *fitted = hd_shorten_name(valid, name_width + (int)timeline->columns);
    int used = hd_text_columns(fitted);
    hd_text_span(text, HD_STYLE_PLAIN, "  %s", fitted);
    if (used >= name_width)
        hd_text_newline(text);
    hd_text_span(text, HD_STYLE_PLAIN, "%*s",
                 used < name_width ? name_width - used : name_width + 2, "");
    for (guint column = 0; column < timeline->columns; column++) {
        double share = hd_function_timeline_share(timeline, row, column);
        if (share < LEAST_DRAWN_SHARE)
            hd_text_span(text, HD_STYLE_PLAIN, " ");
        else if (text->unicode)
            hd_text_span(text, HD_STYLE_ACCENT, "%s", blocks[lround(6 * share)]);
        else
            hd_text_span(text, HD_STYLE_ACCENT, "%ld", MIN(lround(10 * share), 9));
    }
    hd_text_newline(text);
}

static bool print_functions(const hd_report *report, const hd_text *text, guint columns,
                            int name_width, GError **error)
{
    g_autoptr(hd_function_timeline) timeline = functions_of(report, columns, error);
    if (!timeline)
        return false;
    hd_text_line(text, HD_STYLE_STRONG, "Functions: each one's share of that time%s",
                 text->unicode ? "" : ", in tenths");
    for (guint row = 0; row < timeline->sites->len; row++)
        print_function(text, timeline, row,
                       hd_site_name(report->job->paths, g_array_index(timeline->sites, hd_id, row)),
                       name_width);
    return true;
}

static bool shows_all_memory(const hd_report *report)
{
    const hd_rank_set *ranks = report->filter.ranks;
    return (ranks ? (int64_t)hd_rank_set_size(ranks) : report->job->ranks) <= MOST_RANKS_FOR_MEMORY;
}

static hd_memory_sizes *memory_of(const hd_report *report, guint columns, GError **error)
{
    hd_filter filter = report->filter;
    g_autoptr(hd_rank_set) only = NULL;
    if (!shows_all_memory(report)) {
        hd_memory_use largest;
        if (!hd_memory_read_largest(report->recording, filter.ranks, &largest, error))
            return NULL;
        only = hd_rank_set_of(largest.rank, largest.rank);
        filter.ranks = only;
    }
    return hd_memory_sizes_read(report->recording, &filter, columns, false, error);
}

static bool print_memory(const hd_report *report, const hd_text *text, guint columns,
                         int name_width, GError **error)
{
    g_autoptr(hd_memory_sizes) sizes = memory_of(report, columns, error);
    uint64_t peak_bytes = 0;
    for (guint i = 0; sizes && i < columns; i++)
        peak_bytes = MAX(peak_bytes, sizes->most_bytes[i]);
    if (!peak_bytes)
        return sizes != NULL;
    g_autofree char *strip = hd_memory_strip(text, sizes->most_bytes, columns, peak_bytes);
    hd_text_line(text, HD_STYLE_STRONG, "Memory: %s had resident%s",
                 shows_all_memory(report) ? "the most that any rank" : "what the largest rank",
                 text->unicode ? "" : ", in tenths of the peak");
    hd_text_span(text, HD_STYLE_PLAIN, "  %-*s", name_width, hd_bytes(peak_bytes).text);
    hd_text_span(text, HD_STYLE_ACCENT, "%s", strip);
    hd_text_newline(text);
    return true;
}

static bool print_timeline(const hd_report *report, const hd_text *text, GError **error)
{
    int name_width = name_width_for(report);
    int columns = (text->width ? text->width : WIDTH_IN_A_PIPE) - 2 - name_width - SHARE_WIDTH;
    g_autoptr(hd_timeline) timeline = timeline_of(report, (guint)MAX(columns, 1), error);
    if (!timeline)
        return false;
    if (!timeline->threads) {
        hd_text_line(text, HD_STYLE_PLAIN, "Nothing was measured here.");
        return true;
    }
    hd_text_line(text, HD_STYLE_STRONG, "Timeline: what most threads did in each %s",
                 hd_nanoseconds((timeline->to_ns - timeline->from_ns) / timeline->columns).text);
    print_axis(text, timeline, name_width);
    for (guint row = 0; row < timeline->rows; row++)
        print_row(text, timeline, row, name_width);
    g_autoptr(GString) legend =
        g_string_new(text->unicode ? "▇ working  ▅ mostly" : "# working  + mostly");
    for (hd_state state = HD_STATE_OVERHEAD; state < HD_STATE_COUNT; state++)
        g_string_append_printf(legend, "  %s %s", letters[state], hd_state_label(state));
    hd_text_line(text, HD_STYLE_FAINT, "  %s", legend->str);
    if (shows_functions(report) &&
        !print_functions(report, text, timeline->columns, name_width, error))
        return false;
    if (!print_memory(report, text, timeline->columns, name_width, error))
        return false;
    hd_text_line(text, HD_STYLE_FAINT, "--from and --to zoom in%s%s.",
                 timeline->by_thread ? "" : "; --ranks N shows the threads of one rank",
                 shows_functions(report) ? "" : ", and its functions");
    return true;
}

static bool add_timeline(const hd_report *report, json_t *root, GError **error)
{
    g_autoptr(hd_timeline) timeline = timeline_of(report, JSON_COLUMNS, error);
    if (!timeline)
        return false;
    json_object_set_new(root, "timeline", hd_json_timeline(timeline));
    g_autoptr(hd_memory_sizes) sizes = memory_of(report, JSON_COLUMNS, error);
    if (!sizes)
        return false;
    if (hd_memory_is_recorded(report->recording))
        json_object_set_new(json_object_get(root, "timeline"), "resident_bytes",
                            hd_json_memory_strip(sizes->most_bytes, JSON_COLUMNS));
    if (!shows_functions(report))
        return true;
    g_autoptr(hd_function_timeline) functions = functions_of(report, JSON_COLUMNS, error);
    if (functions)
        json_object_set_new(json_object_get(root, "timeline"), "functions",
                            hd_json_function_timeline(functions, report->job->paths));
    return functions != NULL;
}

const hd_view hd_view_timeline = {.name = "timeline", .text = print_timeline, .json = add_timeline};
