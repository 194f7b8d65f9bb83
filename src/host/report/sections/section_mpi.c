/* The costliest MPI calls in the summary, and "mpi" in the JSON. */
#include "core/format/mpi_table.h"
#include "host/mpi/mpi_calls.h"
#include "host/report/mpi_path_table.h"
#include "host/report/mpi_table.h"

#define MOST_ROWS 3

/* Starting and ending MPI take long in any job, and would crowd out the calls that can change. */
static hd_mpi_profile *costly_calls(const hd_report *report, const hd_mpi_profile *profile)
{
    double least_ns = report->least_share * (double)hd_costs_total(report->costs, HD_METRIC_TIME);
    hd_mpi_profile *costly = hd_mpi_profile_new();
    for (guint i = 0; i < profile->rows->len && costly->rows->len < MOST_ROWS; i++) {
        const hd_mpi_row *row = hd_mpi_profile_row(profile, i);
        if (!hd_mpi_starts_or_ends(row->total.function) && (double)row->total.time_ns >= least_ns)
            hd_rank_set_add_all(hd_mpi_profile_add(costly, &row->total)->ranks, row->ranks);
    }
    return costly;
}

/* On a full screen, one of two calls that cost alike must not pass for the only one. */
static int fewest_rows(const hd_mpi_profile *sites)
{
    return sites->rows->len > 1 && hd_mpi_profile_row(sites, 1)->total.time_ns >=
                                       hd_mpi_profile_row(sites, 0)->total.time_ns / 2
               ? 2
               : 1;
}

/* A table takes a line more than its rows. Behind a wrapper, the paths have the room first. */
static bool print_calls(const hd_report *report, const hd_text *text, const hd_mpi_profile *profile,
                        GError **error)
{
    g_autoptr(hd_mpi_profile) sites = costly_calls(report, profile);
    g_autoptr(GArray) paths = hd_mpi_report_paths(report, error);
    if (!paths)
        return false;
    int room = report->room - 1, path_rows = 0;
    if (hd_mpi_paths_share_a_site(report->job->paths, paths)) {
        path_rows = CLAMP(room - 1, 2, MIN((int)paths->len, MOST_ROWS));
        room -= path_rows + 1;
    }
    hd_mpi_print_rows(report, text, sites,
                      (guint)MAX(room - 1, path_rows ? 0 : fewest_rows(sites)));
    hd_mpi_print_paths(report, text, paths, (guint)path_rows);
    return true;
}

static bool print_text(const hd_report *report, const hd_text *text, GError **error)
{
    g_autoptr(hd_mpi_profile) profile =
        hd_mpi_read_profile(report->recording, report->filter.ranks, error);
    if (!profile || !profile->rows->len)
        return profile;
    hd_mpi_print_heading(report, text, profile);
    return print_calls(report, text, profile, error);
}

static json_t *sizes_json(const hd_mpi_tally *tally)
{
    json_t *sizes = json_array();
    for (int bin = 0; bin < HD_MPI_SIZE_BINS; bin++)
        if (tally->sizes[bin])
            json_array_append_new(sizes, json_pack("{sI sI}", "at_least",
                                                   (json_int_t)hd_mpi_bin_start(bin), "count",
                                                   (json_int_t)tally->sizes[bin]));
    return sizes;
}

static json_t *row_json(const hd_paths *paths, const hd_mpi_row *row)
{
    const hd_mpi_tally *total = &row->total;
    return json_pack("{ss so so sI sI so sI so}", "function",
                     hd_mpi_descriptions[total->function].name, "site",
                     hd_json_site(paths, total->site), "ranks", hd_json_rank_set(row->ranks),
                     "count", (json_int_t)total->calls, "bytes", (json_int_t)total->bytes,
                     "seconds", hd_json_seconds(total->time_ns), "sampled",
                     (json_int_t)total->sampled_calls, "sizes", sizes_json(total));
}

static bool add_json(const hd_report *report, json_t *root, GError **error)
{
    g_auto(hd_mpi_names) names = {0};
    if (!hd_mpi_read_names(report->recording, &names))
        return true;
    g_autoptr(hd_mpi_profile) profile =
        hd_mpi_read_profile(report->recording, report->filter.ranks, error);
    if (!profile)
        return false;
    json_t *calls = json_array();
    for (guint i = 0; i < profile->rows->len; i++)
        json_array_append_new(calls, row_json(report->job->paths, hd_mpi_profile_row(profile, i)));
    json_object_set_new(
        root, "mpi",
        json_pack("{so so so so}", "implementation", hd_json_text(names.implementation), "version",
                  hd_json_text(names.version), "abi", hd_json_text(names.abi), "calls", calls));
    return true;
}

const hd_section hd_section_mpi = {.text = print_text, .json = add_json, .turn = HD_TURN_MPI};
