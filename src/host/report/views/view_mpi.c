/* --view mpi: calls by function and by site, message sizes, and who sent to whom. */
#include "core/format/mpi_table.h"
#include "host/mpi/mpi_calls.h"
#include "host/mpi/mpi_matrix.h"
#include "host/report/each_step.h"
#include "host/report/mpi_path_table.h"
#include "host/report/mpi_table.h"
#include "host/report/text/text_table.h"

#define SITES_SHOWN 40
#define GRID_RANKS 8
#define PAIRS_SHOWN 16

static void print_title(const hd_text *text, const char *title)
{
    hd_text_newline(text);
    hd_text_line(text, HD_STYLE_STRONG, "%s", title);
}

/* Powers of two read best in binary units. */
static char *size_range(int bin)
{
    if (bin < 2)
        return g_strdup_printf("%d B", bin);
    static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
    int low = 1 << (bin - 1) % 10;
    const char *unit = units[(bin - 1) / 10];
    return bin == HD_MPI_SIZE_BINS - 1 ? g_strdup_printf("%d %s or more", low, unit)
                                       : g_strdup_printf("%d to <%d %s", low, 2 * low, unit);
}

static void print_sizes(const hd_text *text, const hd_mpi_profile *functions)
{
    static const hd_column columns[] = {{"function", HD_COLUMN_TEXT},
                                        {"size", HD_COLUMN_NUMBER},
                                        {"count", HD_COLUMN_NUMBER},
                                        {"share", HD_COLUMN_NUMBER}};
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    bool any = false;
    for (guint i = 0; i < functions->rows->len; i++) {
        const hd_mpi_tally *tally = &hd_mpi_profile_row(functions, i)->total;
        const char *name = hd_mpi_descriptions[tally->function].name;
        double all = 0;
        for (int bin = 0; bin < HD_MPI_SIZE_BINS; bin++)
            all += (double)tally->sizes[bin];
        for (int bin = 0; bin < HD_MPI_SIZE_BINS; bin++) {
            if (!tally->sizes[bin])
                continue;
            hd_text_table_cell(table, "%s", name);
            hd_text_table_take(table, size_range(bin));
            hd_text_table_figure(table, hd_count(tally->sizes[bin]));
            hd_text_table_figure(table, hd_percent((double)tally->sizes[bin], all));
            name = "";
            any = true;
        }
    }
    if (any) {
        print_title(text, "Message sizes");
        hd_text_table_print(table, text);
    }
}

typedef struct {
    const hd_filter *filter;
    uint64_t pairs;
    uint64_t grid[GRID_RANKS][GRID_RANKS];
    hd_mpi_traffic busiest[PAIRS_SHOWN]; /* by falling bytes */
    json_t *json;                        /* NULL for text */
    uint32_t step;                       /* to be named in JSON, unless it is 0 */
} matrix;

static void add_pair(const hd_mpi_traffic *traffic, void *context)
{
    matrix *sum = context;
    if (!hd_filter_has_rank(sum->filter, traffic->source))
        return;
    if (sum->json)
        json_array_append_new(sum->json,
                              json_pack("{si si sI sI}", "source", traffic->source, "dest",
                                        traffic->dest, "messages", (json_int_t)traffic->messages,
                                        "bytes", (json_int_t)traffic->bytes));
    if (sum->json && sum->step)
        json_object_set_new(json_array_get(sum->json, json_array_size(sum->json) - 1), "step",
                            json_integer(sum->step));
    if (traffic->source < GRID_RANKS && traffic->dest < GRID_RANKS)
        sum->grid[traffic->source][traffic->dest] = traffic->bytes;
    size_t place = MIN(sum->pairs, PAIRS_SHOWN);
    for (; place > 0 && sum->busiest[place - 1].bytes < traffic->bytes; place--)
        if (place < PAIRS_SHOWN)
            sum->busiest[place] = sum->busiest[place - 1];
    if (place < PAIRS_SHOWN)
        sum->busiest[place] = *traffic;
    sum->pairs++;
}

static void print_grid(const hd_text *text, const matrix *sum, int ranks)
{
    hd_figure titles[GRID_RANKS];
    hd_column columns[GRID_RANKS + 1] = {{"from\\to", HD_COLUMN_NUMBER}};
    for (int dest = 0; dest < ranks; dest++) {
        titles[dest] = hd_count(dest);
        columns[dest + 1] = (hd_column){titles[dest].text, HD_COLUMN_NUMBER};
    }
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, ranks + 1);
    for (int source = 0; source < ranks; source++) {
        if (!hd_filter_has_rank(sum->filter, source))
            continue;
        hd_text_table_cell(table, "%d", source);
        for (const uint64_t *bytes = sum->grid[source]; bytes < sum->grid[source] + ranks; bytes++)
            hd_text_table_cell(table, "%s", *bytes ? hd_bytes(*bytes).text : "-");
    }
    hd_text_table_print(table, text);
}

static void print_busiest(const hd_text *text, const matrix *sum)
{
    static const hd_column columns[] = {{"from", HD_COLUMN_NUMBER},
                                        {"to", HD_COLUMN_NUMBER},
                                        {"bytes", HD_COLUMN_NUMBER},
                                        {"messages", HD_COLUMN_NUMBER}};
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < MIN(sum->pairs, PAIRS_SHOWN); i++) {
        hd_text_table_cell(table, "%d", sum->busiest[i].source);
        hd_text_table_cell(table, "%d", sum->busiest[i].dest);
        hd_text_table_figure(table, hd_bytes(sum->busiest[i].bytes));
        hd_text_table_figure(table, hd_count(sum->busiest[i].messages));
    }
    hd_text_table_print(table, text);
    if (sum->pairs > PAIRS_SHOWN)
        hd_text_line(text, HD_STYLE_FAINT, "  and %s; --json lists all",
                     hd_count_of(sum->pairs - PAIRS_SHOWN, "more pair").text);
}

static bool print_matrix(hd_recording *recording, const hd_filter *filter, void *text,
                         GError **error)
{
    matrix sum = {.filter = filter};
    if (!hd_mpi_read_matrix(recording, add_pair, &sum, error))
        return false;
    if (!sum.pairs)
        return true;
    g_autofree char *title =
        g_strdup_printf("Rank to rank in step %u, without collectives", recording->step);
    print_title(text, recording->step ? title : "Rank to rank, without collectives");
    if (recording->job->ranks <= GRID_RANKS)
        print_grid(text, &sum, recording->job->ranks);
    else
        print_busiest(text, &sum);
    return true;
}

static bool print_text(const hd_report *report, const hd_text *text, GError **error)
{
    g_autoptr(hd_mpi_profile) sites =
        hd_mpi_read_profile(report->recording, report->filter.ranks, error);
    if (!sites)
        return false;
    if (!sites->rows->len) {
        hd_text_line(text, HD_STYLE_PLAIN, "No MPI calls were recorded.");
        return true;
    }
    g_autoptr(hd_mpi_profile) functions = hd_mpi_profile_by_function(sites);
    hd_mpi_print_heading(report, text, sites);
    print_title(text, "By function");
    hd_mpi_print_rows(report, text, functions, G_MAXUINT);
    print_title(text, "By call site");
    hd_mpi_print_sites(report, text, sites, report->least_share > 0 ? SITES_SHOWN : G_MAXUINT);
    g_autoptr(GArray) paths = hd_mpi_report_paths(report, error);
    if (!paths)
        return false;
    if (paths->len)
        print_title(text, "By call path, from the samples");
    hd_mpi_print_paths(report, text, paths, report->least_share > 0 ? SITES_SHOWN : G_MAXUINT);
    print_sizes(text, functions);
    hd_text shown = *text;
    return hd_each_step(report, print_matrix, &shown, error);
}

static bool add_matrix(hd_recording *recording, const hd_filter *filter, void *pairs,
                       GError **error)
{
    matrix sum = {.filter = filter, .json = pairs, .step = recording->step};
    return hd_mpi_read_matrix(recording, add_pair, &sum, error);
}

static bool add_json(const hd_report *report, json_t *root, GError **error)
{
    json_t *mpi = json_object_get(root, "mpi");
    if (!json_is_object(mpi))
        return true;
    g_autoptr(GArray) paths = hd_mpi_report_paths(report, error);
    if (!paths)
        return false;
    json_object_set_new(mpi, "paths", hd_json_mpi_paths(report->job->paths, paths));
    json_t *pairs = json_array();
    json_object_set_new(mpi, "matrix", pairs);
    return hd_each_step(report, add_matrix, pairs, error);
}

const hd_view hd_view_mpi = {.name = "mpi", .text = print_text, .json = add_json};
