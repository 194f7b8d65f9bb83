#include "host/report/mpi_table.h"

#include "core/format/mpi_table.h"
#include "host/mpi/mpi_calls.h"
#include "host/report/text/names.h"
#include "host/report/text/text_table.h"

static bool time_is_sampled(const hd_mpi_tally *tally)
{
    return tally->sampled_calls > tally->calls / 2;
}

uint64_t hd_mpi_bin_start(int bin)
{
    return bin ? 1ULL << (bin - 1) : 0;
}

void hd_mpi_print_heading(const hd_report *report, const hd_text *text,
                          const hd_mpi_profile *profile)
{
    g_auto(hd_mpi_names) names = {0};
    if (!hd_mpi_read_names(report->recording, &names))
        return;
    hd_mpi_tally total = hd_mpi_profile_total(profile);
    uint64_t edge_ns = 0;
    for (guint i = 0; i < profile->rows->len; i++) {
        const hd_mpi_tally *tally = &hd_mpi_profile_row(profile, i)->total;
        edge_ns += hd_mpi_starts_or_ends(tally->function) ? tally->time_ns : 0;
    }
    g_autofree char *edges = edge_ns ? g_strdup_printf(", of which %s to start and end MPI",
                                                       hd_nanoseconds(edge_ns).text)
                                     : g_strdup("");
    hd_text_line(text, HD_STYLE_STRONG, "MPI (%s %s): %s, %s, %s%s%s", names.implementation,
                 names.version, hd_count_of(total.calls, "call").text, hd_bytes(total.bytes).text,
                 hd_nanoseconds(total.time_ns).text, edges,
                 hd_filter_has_window(&report->filter) ? ", over the whole run" : "");
}

void hd_mpi_print_rows(const hd_report *report, const hd_text *text, const hd_mpi_profile *profile,
                       guint limit)
{
    static const hd_column columns[] = {{"time", HD_COLUMN_NUMBER},  {"calls", HD_COLUMN_NUMBER},
                                        {"bytes", HD_COLUMN_NUMBER}, {"function", HD_COLUMN_TEXT},
                                        {"from", HD_COLUMN_NAME},    {"line", HD_COLUMN_PLACE},
                                        {"ranks", HD_COLUMN_TEXT}};
    const hd_paths *paths = report->job->paths;
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < MIN(limit, profile->rows->len); i++) {
        const hd_mpi_row *row = hd_mpi_profile_row(profile, i);
        const hd_mpi_tally *total = &row->total;
        hd_id caller = hd_paths_site(paths, total->site)->function;
        hd_text_table_cell(table, "%s%s", time_is_sampled(total) ? "~" : "",
                           hd_nanoseconds(total->time_ns).text);
        hd_text_table_order(table, (double)total->time_ns);
        hd_text_table_figure(table, hd_count(total->calls));
        hd_text_table_order(table, (double)total->calls);
        hd_text_table_cell(table, "%s", total->bytes ? hd_bytes(total->bytes).text : "");
        hd_text_table_order(table, (double)total->bytes);
        hd_text_table_cell(table, "%s", hd_mpi_descriptions[total->function].name);
        hd_text_table_cell(table, "%s", total->site ? hd_paths_function(paths, caller)->name : "");
        hd_text_table_site(table, paths, total->site);
        hd_text_table_take(table, hd_rank_set_format(row->ranks));
    }
    hd_text_table_print(table, text);
}

void hd_mpi_print_sites(const hd_report *report, const hd_text *text, const hd_mpi_profile *sites,
                        guint limit)
{
    hd_mpi_print_rows(report, text, sites, limit);
    if (sites->rows->len > limit)
        hd_text_line(text, HD_STYLE_FAINT, "  and %s; --json lists all",
                     hd_count_of(sites->rows->len - limit, "more site").text);
    if (hd_mpi_profile_total(sites).sampled_calls)
        hd_text_line(text, HD_STYLE_FAINT,
                     "  ~ marks the sampled time of short calls. Counts and bytes are exact.");
}
