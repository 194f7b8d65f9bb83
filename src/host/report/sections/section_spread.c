/* How evenly the ranks worked and waited. */
#include "host/report/spread_rows.h"

#define LEAST_SHARE 0.05
#define USUAL_LINES 4

static bool print_spread(const hd_report *report, const hd_text *text, GError **error)
{
    if (report->job->ranks < 2 || report->job->steps->len || !report->total ||
        report->room < USUAL_LINES)
        return true;
    hd_filter by_time = hd_filter_by_time(&report->filter);
    g_autoptr(GArray) ranks = hd_states_by_rank(report->recording, &by_time, error);
    if (ranks && ranks->len > 1) {
        hd_text_line(text, HD_STYLE_STRONG, "Thread time of each of %s",
                     hd_count_of(ranks->len, "rank").text);
        hd_print_state_spreads(text, ranks, report->metric->unit, LEAST_SHARE);
    }
    return ranks != NULL;
}

const hd_section hd_section_spread = {.text = print_spread, .turn = HD_TURN_LAST};
