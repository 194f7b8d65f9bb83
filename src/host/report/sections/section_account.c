/* What each second of thread time was used for. */
#include "host/account/accounting.h"
#include "host/report/summary.h"
#include "host/report/text/names.h"

#include <math.h>

#define LONGEST_BAR 80
#define LEAST_LISTED_SHARE 0.005

/* Those that the timeline has too are the same there. */
static const char letters[HD_TIME_USES] = {'#', 'k', 'i', 'm', '.', 's', '!', '_'};

/* Ends are rounded rather than lengths, so that the bar is always full. */
static void print_bar(const hd_text *text, const hd_time_account *account, int width)
{
    double whole_ns = (double)hd_time_account_total(account), end_ns = 0;
    long drawn = 0;
    for (hd_time_use use = 0; use < HD_TIME_USES; use++) {
        end_ns += (double)account->ns[use];
        long end = CLAMP(lround(width * MIN(end_ns / whole_ns, 1)), drawn, width);
        g_autofree char *part = g_strnfill((gsize)(end - drawn), letters[use]);
        hd_text_span(text, use == HD_TIME_COMPUTING ? HD_STYLE_ACCENT : HD_STYLE_ADVICE, "%s",
                     part);
        drawn = end;
    }
}

const char *hd_account_label(const hd_job *job, hd_time_use use)
{
    return use == HD_TIME_COMPUTING && !hd_time_use_is_measured(job, HD_TIME_KERNEL)
               ? "computing or kernel"
               : hd_time_use_label(use);
}

static void print_legend(const hd_report *report, const hd_text *text,
                         const hd_time_account *account)
{
    g_autoptr(GString) legend = g_string_new(NULL);
    for (hd_time_use use = 0; use < HD_TIME_USES; use++) {
        double share = (double)account->ns[use] / (double)hd_time_account_total(account);
        if (share >= LEAST_LISTED_SHARE)
            g_string_append_printf(legend, "  %c %s %.0f%%", letters[use],
                                   hd_account_label(report->job, use), 100 * share);
    }
    hd_text_line(text, HD_STYLE_PLAIN, "%s", legend->str);
}

static bool print_account(const hd_report *report, const hd_text *text, GError **error)
{
    hd_time_account account;
    if (!hd_report_account(report, &account, error))
        return false;
    uint64_t total_ns = hd_time_account_total(&account);
    if (!total_ns)
        return true;
    g_autofree char *title = g_strdup_printf("Thread time, %s", hd_nanoseconds(total_ns).text);
    int width = MIN(text->width - hd_text_columns(title) - hd_text_columns(" []"), LONGEST_BAR);
    if (width > 0) {
        hd_text_span(text, HD_STYLE_STRONG, "%s", title);
        hd_text_span(text, HD_STYLE_FAINT, " [");
        print_bar(text, &account, width);
        hd_text_span(text, HD_STYLE_FAINT, "]");
        hd_text_newline(text);
    } else {
        hd_text_line(text, HD_STYLE_STRONG, "%s", title);
    }
    print_legend(report, text, &account);
    return true;
}

static bool add_account(const hd_report *report, json_t *root, GError **error)
{
    hd_time_account account;
    if (!hd_report_account(report, &account, error))
        return false;
    json_t *uses = json_object();
    for (hd_time_use use = 0; use < HD_TIME_USES; use++)
        json_object_set_new(uses, hd_time_use_key(use),
                            hd_time_use_is_measured(report->job, use)
                                ? hd_json_seconds(account.ns[use])
                                : json_null());
    json_object_set_new(root, "time", uses);
    return true;
}

const hd_section hd_section_account = {
    .text = print_account, .json = add_account, .opens_group = true};
