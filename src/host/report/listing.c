#include "host/report/listing.h"

#include "host/loops/stored_loops.h"
#include "host/report/site_scales.h"
#include "host/report/text/names.h"
#include "host/report/text/source.h"
#include "host/report/text/text_table.h"

#define DEEPEST_SHOWN 4

/* The chosen function may be the compiled one, or one that is inlined into it. */
static GArray *chosen_rows(const hd_report *report, const hd_loops *loops, const bool *is_chosen)
{
    const hd_paths *paths = report->job->paths;
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(hd_listed_instruction));
    bool skipped = false;
    for (guint i = 0; report->filter.metric == HD_METRIC_TIME && i < loops->instructions->len;
         i++) {
        hd_listed_instruction row = g_array_index(loops->instructions, hd_listed_instruction, i);
        row.follows_gap |= skipped;
        skipped = !is_chosen[hd_paths_site(paths, row.site)->function] &&
                  !is_chosen[hd_paths_site(paths, row.outer)->function];
        if (!skipped)
            g_array_append_val(rows, row);
    }
    return rows;
}

static uint64_t time_of(const hd_report *report, const hd_site_scale *scales,
                        const hd_listed_instruction *row)
{
    return (uint64_t)MIN(scales[row->site].own * (double)row->time_ns + 0.5, (double)report->total);
}

static void add_row(hd_text_table *table, const hd_report *report, const hd_listed_instruction *row,
                    uint64_t time_ns, bool shows_source)
{
    const hd_paths *paths = report->job->paths;
    const hd_site *site = hd_paths_site(paths, row->site);
    g_autofree char *source =
        shows_source ? hd_source_text(report->recording, site->file, site->line) : NULL;
    hd_text_table_cell(table, "%s",
                       time_ns ? hd_percent((double)time_ns, (double)report->total).text : "");
    hd_text_table_cell(table, "%" G_GINT64_MODIFIER "x", row->address);
    hd_text_table_style(table, HD_STYLE_FAINT);
    hd_text_table_cell(table, "%s", row->text);
    hd_text_table_prefix(table,
                         &"| | | | "[2 * (size_t)(DEEPEST_SHOWN - MIN(row->depth, DEEPEST_SHOWN))]);
    if (time_ns >= report->total / 20)
        hd_text_table_style(table, HD_STYLE_STRONG);
    hd_text_table_take(table, shows_source && site->line
                                  ? hd_place(hd_paths_file(paths, site->file), site->line)
                                  : g_strdup(""));
    hd_text_table_cell(table, "%s", source ? g_strchug(source) : "");
}

static void print_function(const hd_report *report, const hd_text *text,
                           const hd_site_scale *scales, const hd_listed_instruction *first,
                           const hd_listed_instruction *end)
{
    static const hd_column columns[] = {{"time", HD_COLUMN_NUMBER},
                                        {"address", HD_COLUMN_NUMBER},
                                        {"instruction", HD_COLUMN_TEXT},
                                        {NULL, HD_COLUMN_PLACE},
                                        {NULL, HD_COLUMN_TEXT}};
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    for (const hd_listed_instruction *row = first; row < end; row++) {
        for (size_t column = 0; row > first && row->follows_gap && column < G_N_ELEMENTS(columns);
             column++)
            hd_text_table_cell(table, "%s", column == 1 ? ":" : "");
        add_row(table, report, row, time_of(report, scales, row),
                row == first || row->site != row[-1].site);
    }
    hd_text_newline(text);
    hd_text_line(text, HD_STYLE_ACCENT, "Hot instructions of %s",
                 hd_site_name(report->job->paths, first->outer));
    hd_text_table_print(table, text);
}

bool hd_print_listing(const hd_report *report, const hd_text *text, const bool *is_chosen,
                      GError **error)
{
    g_autoptr(hd_loops) loops = hd_loops_read(report->recording, HD_LOOPS_WITH_INSTRUCTIONS, error);
    g_autofree hd_site_scale *scales = loops ? hd_site_scales(report, error) : NULL;
    if (!scales)
        return false;
    g_autoptr(GArray) rows = chosen_rows(report, loops, is_chosen);
    const hd_listed_instruction *all = (const hd_listed_instruction *)rows->data;
    for (guint start = 0, end = 0; start < rows->len; start = end) {
        while (end < rows->len && all[end].function == all[start].function)
            end++;
        print_function(report, text, scales, all + start, all + end);
    }
    if (rows->len)
        hd_text_line(text, HD_STYLE_FAINT,
                     "Each bar is a loop. A sample mostly lands just after the slow instruction.");
    return true;
}

bool hd_add_listing(const hd_report *report, json_t *root, const bool *is_chosen, GError **error)
{
    g_autoptr(hd_loops) loops = hd_loops_read(report->recording, HD_LOOPS_WITH_INSTRUCTIONS, error);
    g_autofree hd_site_scale *scales = loops ? hd_site_scales(report, error) : NULL;
    if (!scales)
        return false;
    g_autoptr(GArray) rows = chosen_rows(report, loops, is_chosen);
    json_t *list = json_array();
    for (guint i = 0; i < rows->len; i++) {
        const hd_listed_instruction *row = &g_array_index(rows, hd_listed_instruction, i);
        json_t *entry = hd_json_site(report->job->paths, row->site);
        json_object_update_new(entry,
                               json_pack("{sI so si so}", "address", (json_int_t)row->address,
                                         "text", hd_json_text(row->text), "depth", row->depth,
                                         "seconds", hd_json_seconds(time_of(report, scales, row))));
        json_array_append_new(list, entry);
    }
    json_object_set_new(root, "instructions", list);
    return true;
}
