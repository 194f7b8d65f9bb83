#include "host/report/diff/diff_output.h"
#include "host/report/text/text_table.h"

#define MOST_ROWS 20
#define MOST_FINDINGS_OF_A_KIND 5

static void print_run(const hd_text *text, const char *label, const hd_report *run)
{
    g_autofree char *words = hd_diff_run_words(run);
    hd_text_line(text, HD_STYLE_PLAIN, "  %s  %s", label, words);
}

static void print_sizes(const hd_diff *diff, const hd_text *text)
{
    static const hd_column columns[] = {{"ranks", HD_COLUMN_NUMBER},
                                        {"time", HD_COLUMN_NUMBER},
                                        {"efficiency", HD_COLUMN_NUMBER},
                                        {"recording", HD_COLUMN_PLACE},
                                        {NULL, HD_COLUMN_NOTE}};
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < diff->runs->len; i++) {
        const hd_report *run = diff->runs->pdata[i];
        hd_text_table_figure(table, hd_count((uint64_t)run->job->ranks));
        hd_text_table_figure(table, hd_nanoseconds(run->job->wall_ns));
        hd_text_table_figure(
            table, hd_diff_has_efficiency(diff, run)
                       ? hd_percent(hd_diff_ideal_ns(diff, run), (double)run->job->wall_ns)
                       : (hd_figure){""});
        hd_text_table_cell(table, "%s", run->recording->path);
        hd_text_table_cell(table, "%s", run->job->exit_status > 0 ? "FAILED" : "");
    }
    hd_text_table_print(table, text);
    hd_text_newline(text);
}

static void print_findings(const GArray *changes, const hd_text *text)
{
    static const hd_style styles[HD_FINDING_CHANGE_KINDS] = {
        [HD_FINDING_CAME] = HD_STYLE_ADVICE, [HD_FINDING_WENT] = HD_STYLE_ACCENT};
    guint counts[HD_FINDING_CHANGE_KINDS] = {0}, left_out = 0;
    for (guint i = 0; i < changes->len; i++) {
        const hd_finding_change *change = &g_array_index(changes, hd_finding_change, i);
        if (counts[change->kind]++ >= MOST_FINDINGS_OF_A_KIND) {
            left_out++;
            continue;
        }
        g_autofree char *label = hd_finding_change_label(change);
        g_autofree char *words = hd_finding_change_words(change);
        hd_text_line(text, styles[change->kind], "%s: %s", label, words);
    }
    if (left_out)
        hd_text_line(text, HD_STYLE_FAINT, "And %s: see --json.",
                     hd_count_of(left_out, "more finding").text);
    if (changes->len)
        hd_text_newline(text);
}

static void add_change(hd_text_table *table, const hd_diff *diff, const hd_change *change)
{
    g_autoptr(GPtrArray) names = hd_diff_path_names(diff, change->path);
    hd_text_table_figure(table, hd_diff_signed(diff, change->excess));
    hd_text_table_style(table, hd_is_noise(diff->alignment, change->costs) ? HD_STYLE_FAINT
                                                                           : HD_STYLE_STRONG);
    hd_text_table_figure(table, hd_report_amount(diff->new, change->costs.old));
    hd_text_table_figure(table, hd_report_amount(diff->new, change->costs.new));
    hd_text_table_take(table, g_strjoinv(HD_PATH_SEPARATOR, (char **)names->pdata));
    hd_text_table_take(table, hd_diff_note(diff, change));
}

static void print_changes(const hd_diff *diff, const hd_text *text)
{
    const hd_column columns[] = {
        {hd_scaling_has_ideal(diff->scaling) ? "excess" : "change", HD_COLUMN_NUMBER},
        {"old", HD_COLUMN_NUMBER},
        {"new", HD_COLUMN_NUMBER},
        {"call path", HD_COLUMN_NAME},
        {NULL, HD_COLUMN_PLACE}};
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    guint count = hd_diff_shown_changes(diff);
    for (guint i = 0; i < MIN(count, MOST_ROWS); i++)
        add_change(table, diff, &g_array_index(diff->changes, hd_change, i));
    g_autofree char *caption = hd_diff_caption(diff);
    hd_text_line(text, HD_STYLE_STRONG, "%s", caption);
    hd_text_table_print(table, text);
    if (count > MOST_ROWS)
        hd_text_line(text, HD_STYLE_FAINT, "  and %s: see --json.",
                     hd_count_of(count - MOST_ROWS, "smaller change").text);
    if (!count)
        hd_text_line(text, HD_STYLE_PLAIN, "  No path changed by more than %s.",
                     hd_report_amount(diff->new, (uint64_t)diff->least).text);
}

void hd_print_diff(const hd_diff *diff, const hd_text *text)
{
    g_autofree char *headline = hd_diff_headline(diff);
    g_autofree char *lead = hd_diff_lead(diff);
    hd_text_line(text, HD_STYLE_STRONG, "%s", headline);
    if (lead)
        hd_text_line(text, HD_STYLE_STRONG, "%s", lead);
    print_run(text, "old", diff->old);
    print_run(text, "new", diff->new);
    hd_text_newline(text);
    if (diff->runs->len > 2)
        print_sizes(diff, text);
    if (diff->findings)
        print_findings(diff->findings, text);
    print_changes(diff, text);
    if (diff->scaling == HD_SCALING_NONE && hd_diff_has_sizes(diff))
        hd_text_line(
            text, HD_STYLE_FAINT,
            "The runs differ in ranks: --scaling strong or weak shows what stops scaling.");
}
