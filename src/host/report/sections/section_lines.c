/* The few lines of the user's own source that cost most. */
#include "host/query/outline.h"
#include "host/query/own_lines.h"
#include "host/report/report.h"
#include "host/report/text/names.h"
#include "host/report/text/source.h"
#include "host/report/text/text_table.h"

#define MOST_ROWS 3
/* The call paths say more, so the lines take only a part of the room that is left for both. */
#define PART_OF_ROOM 2

static int heaviest_first(gconstpointer left, gconstpointer right, gpointer context)
{
    const hd_report *report = context;
    const hd_total *a = left, *b = right;
    double first = hd_weight(a->self, a->self_running, report->waiting_weight);
    double second = hd_weight(b->self, b->self_running, report->waiting_weight);
    return (first < second) - (first > second);
}

static void add_line(hd_text_table *table, const hd_report *report, const hd_total *total)
{
    const hd_paths *paths = report->job->paths;
    const hd_site *site = hd_paths_site(paths, total->site);
    g_autofree char *source = hd_source_text(report->recording, site->file, site->line);
    hd_text_table_figure(table, hd_report_amount(report, total->self));
    hd_text_table_figure(table, hd_percent((double)total->self, (double)report->total));
    hd_text_table_take(table, hd_site_place(paths, total->site));
    hd_text_table_style(table, HD_STYLE_ACCENT);
    hd_text_table_cell(table, "%s", source ? g_strchug(source) : hd_site_name(paths, total->site));
}

static bool print_lines(const hd_report *report, const hd_text *text, G_GNUC_UNUSED GError **error)
{
    static const hd_column columns[] = {{NULL, HD_COLUMN_NUMBER},
                                        {NULL, HD_COLUMN_NUMBER},
                                        {NULL, HD_COLUMN_PLACE},
                                        {NULL, HD_COLUMN_TEXT}};
    int most = MIN(report->room / PART_OF_ROOM, MOST_ROWS);
    if (most < 1)
        return true;
    const hd_paths *paths = report->job->paths;
    g_autoptr(GArray) totals = hd_own_line_totals(paths, report->costs, &report->filter);
    g_array_sort_with_data(totals, heaviest_first, (gpointer)report);
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    int rows = 0;
    for (guint i = 0; i < totals->len && rows < most; i++) {
        const hd_total *total = &g_array_index(totals, hd_total, i);
        if (total->self && hd_report_shows(report, total->self, total->self_running) &&
            hd_is_users_file(hd_paths_file(paths, hd_paths_site(paths, total->site)->file))) {
            add_line(table, report, total);
            rows++;
        }
    }
    if (rows)
        hd_text_line(text, HD_STYLE_STRONG,
                     "Costliest lines, with the library code that they call");
    hd_text_table_print(table, text);
    return true;
}

const hd_section hd_section_lines = {.text = print_lines, .turn = HD_TURN_LINES};
