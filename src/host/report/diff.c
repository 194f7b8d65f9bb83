#include "host/report/diff.h"

#include "host/query/changes.h"
#include "host/report/text/names.h"
#include "host/report/text/text_table.h"

#include <math.h>

#define MOST_ROWS 20
#define LONGEST_PATH 64

static double rank_ratio(const hd_report *old, const hd_report *new)
{
    return (double)new->job->ranks / old->job->ranks;
}

static uint64_t period_end_ns(const hd_report *report)
{
    return report->filter.to_ns ? report->filter.to_ns : report->job->wall_ns;
}

static uint64_t period_ns(const hd_report *report)
{
    return period_end_ns(report) - report->filter.from_ns;
}

static hd_comparison *compare(const hd_report *old, const hd_report *new, hd_scaling scaling)
{
    double growth = scaling == HD_SCALING_WEAK ? rank_ratio(old, new) : 1;
    if (scaling == HD_SCALING_PERIODS)
        growth = (double)period_ns(new) / (double)MAX(period_ns(old), 1);
    return hd_compare(old->tree, new->tree, growth);
}

/* The wall-clock time of the new run, had it scaled perfectly. */
static double ideal_wall_ns(const hd_report *old, const hd_report *new, hd_scaling scaling)
{
    return (double)old->job->wall_ns / (scaling == HD_SCALING_STRONG ? rank_ratio(old, new) : 1);
}

/* The names of the path's innermost functions, root first, and ending with NULL. */
static GPtrArray *names_on(const hd_paths *paths, hd_id path)
{
    GPtrArray *names = g_ptr_array_new();
    for (; path && names->len < LONGEST_PATH; path = hd_paths_path(paths, path)->parent)
        g_ptr_array_insert(names, 0,
                           (gpointer)hd_site_name(paths, hd_paths_path(paths, path)->site));
    g_ptr_array_add(names, NULL);
    return names;
}

static void print_verdict(const hd_report *old, const hd_report *new, hd_scaling scaling,
                          const hd_text *text)
{
    double before = (double)old->job->wall_ns, after = (double)new->job->wall_ns;
    g_autofree char *change =
        before == after
            ? g_strdup("No change")
            : g_strdup_printf("%s %s time", hd_percent(fabs(after - before), before).text,
                              after > before ? "more" : "less");
    if (scaling == HD_SCALING_PERIODS)
        hd_text_line(text, HD_STYLE_STRONG, "Two periods, of %s and %s.",
                     hd_nanoseconds(period_ns(old)).text, hd_nanoseconds(period_ns(new)).text);
    else if (scaling == HD_SCALING_NONE)
        hd_text_line(text, HD_STYLE_STRONG, "%s: %s before, %s now.", change,
                     hd_seconds(before / 1e9).text, hd_seconds(after / 1e9).text);
    else
        hd_text_line(
            text, HD_STYLE_STRONG, "%s scaling is %s efficient: %s, where %s would be perfect.",
            scaling == HD_SCALING_STRONG ? "Strong" : "Weak",
            hd_percent(ideal_wall_ns(old, new, scaling), after).text, hd_seconds(after / 1e9).text,
            hd_seconds(ideal_wall_ns(old, new, scaling) / 1e9).text);
}

static void print_run(const hd_text *text, const char *label, const hd_report *report)
{
    g_autofree char *scope = hd_report_scope(report);
    g_autofree char *failure =
        report->job->exit_status > 0
            ? g_strdup_printf("; it FAILED with status %d", report->job->exit_status)
            : g_strdup("");
    guint steps = report->job->steps->len;
    hd_figure size =
        steps ? hd_count_of(steps, "step") : hd_count_of((uint64_t)report->job->ranks, "rank");
    hd_text_line(text, HD_STYLE_PLAIN, "  %s  %s: %s %s %s, %s%s", label, report->recording->path,
                 hd_nanoseconds(report->job->wall_ns).text, steps ? "in" : "on", size.text, scope,
                 failure);
}

static hd_figure size_of(hd_unit unit, double change)
{
    return hd_figure_of(unit, (uint64_t)llround(fabs(change)));
}

static void add_change(hd_text_table *table, const hd_paths *paths, const hd_change *change,
                       hd_unit unit)
{
    g_autoptr(GPtrArray) names = names_on(paths, change->path);
    bool noise = hd_change_is_noise(change);
    hd_text_table_cell(table, "%s%s", change->excess > 0 ? "+" : "-",
                       size_of(unit, change->excess).text);
    hd_text_table_style(table, noise ? HD_STYLE_FAINT : HD_STYLE_STRONG);
    hd_text_table_figure(table, hd_figure_of(unit, change->old));
    hd_text_table_figure(table, hd_figure_of(unit, change->new));
    hd_text_table_take(table, g_strjoinv(HD_PATH_SEPARATOR, (char **)names->pdata));
    hd_text_table_cell(table, "%s",
                       noise          ? "within noise"
                       : !change->old ? "new"
                       : !change->new ? "gone"
                                      : "");
}

static void print_changes(const hd_report *report, const hd_comparison *comparison, double least,
                          hd_scaling scaling, const hd_text *text)
{
    bool compares_sizes = scaling == HD_SCALING_STRONG || scaling == HD_SCALING_WEAK;
    const hd_column columns[] = {{compares_sizes ? "excess" : "change", HD_COLUMN_NUMBER},
                                 {"old", HD_COLUMN_NUMBER},
                                 {"new", HD_COLUMN_NUMBER},
                                 {"call path", HD_COLUMN_NAME},
                                 {NULL, HD_COLUMN_NOTE}};
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    guint rows = 0;
    for (; rows < MIN(comparison->changes->len, MOST_ROWS); rows++) {
        const hd_change *change = &g_array_index(comparison->changes, hd_change, rows);
        if (fabs(change->excess) <= least)
            break;
        add_change(table, comparison->paths, change, report->metric->unit);
    }
    hd_text_line(text, HD_STYLE_STRONG, "Own %s of each call path%s", hd_report_column(report),
                 compares_sizes ? " beyond perfect scaling, summed over ranks"
                 : scaling == HD_SCALING_PERIODS
                     ? "; the change is for periods of the new one's length"
                     : ", summed over ranks and threads");
    hd_text_table_print(table, text);
    if (!rows)
        hd_text_line(text, HD_STYLE_PLAIN, "  No path changed by more than %s.",
                     size_of(report->metric->unit, least).text);
}

void hd_print_diff(const hd_report *old, const hd_report *new, hd_scaling scaling,
                   const hd_text *text)
{
    print_verdict(old, new, scaling, text);
    print_run(text, "old", old);
    print_run(text, "new", new);
    hd_text_newline(text);
    g_autoptr(hd_comparison) comparison = compare(old, new, scaling);
    double least = new->least_share *new->waiting_weight *(double)MAX(old->total, new->total);
    print_changes(new, comparison, least, scaling, text);
    if (scaling == HD_SCALING_NONE && old->job->ranks != new->job->ranks && !old->job->steps->len &&
        !new->job->steps->len)
        hd_text_line(
            text, HD_STYLE_FAINT,
            "The runs differ in ranks: --scaling strong or weak shows what stops scaling.");
}

static json_t *change_json(const hd_paths *paths, const hd_change *change, hd_unit unit)
{
    g_autoptr(GPtrArray) names = names_on(paths, change->path);
    json_t *path = json_array();
    for (guint i = 0; i + 1 < names->len; i++)
        json_array_append_new(path, hd_json_text(g_ptr_array_index(names, i)));
    g_autofree char *key = g_strconcat("change_", hd_unit_key(unit), NULL);
    json_t *entry =
        json_pack("{sO sf sb so}", "function", json_array_get(path, json_array_size(path) - 1), key,
                  change->excess / (unit == HD_UNIT_NANOSECONDS ? 1e9 : 1), "within_noise",
                  hd_change_is_noise(change), "path", path);
    hd_json_set_amount(entry, "old_", unit, change->old);
    hd_json_set_amount(entry, "new_", unit, change->new);
    return entry;
}

json_t *hd_json_diff(const hd_report *old, const hd_report *new, hd_scaling scaling)
{
    g_autoptr(hd_comparison) comparison = compare(old, new, scaling);
    json_t *changes = json_array();
    for (guint i = 0; i < comparison->changes->len; i++)
        json_array_append_new(changes,
                              change_json(comparison->paths,
                                          &g_array_index(comparison->changes, hd_change, i),
                                          new->metric->unit));
    json_t *root = json_pack("{s[oo] s[ii] so}", "wall_seconds", hd_json_seconds(old->job->wall_ns),
                             hd_json_seconds(new->job->wall_ns), "ranks", old->job->ranks,
                             new->job->ranks, "changes", changes);
    if (scaling == HD_SCALING_PERIODS)
        json_object_set_new(root, "periods",
                            json_pack("[[oo][oo]]", hd_json_seconds(old->filter.from_ns),
                                      hd_json_seconds(period_end_ns(old)),
                                      hd_json_seconds(new->filter.from_ns),
                                      hd_json_seconds(period_end_ns(new))));
    else if (scaling != HD_SCALING_NONE)
        json_object_set_new(
            root, "scaling",
            json_pack("{ss so?}", "kind", scaling == HD_SCALING_STRONG ? "strong" : "weak",
                      "efficiency",
                      json_real(ideal_wall_ns(old, new, scaling) / (double)new->job->wall_ns)));
    return root;
}
