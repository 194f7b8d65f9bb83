/* Which checks ran, so that silence is not mistaken for a check that was off. */
#include "core/format/checks.h"
#include "host/checks/checks.h"
#include "host/report/report.h"

static char **names_of(unsigned checks)
{
    g_auto(GStrv) all = g_strsplit(HD_CHECK_NAMES, "|", -1);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (unsigned i = 0; all[i]; i++) {
        if (checks >> i & 1)
            g_strv_builder_add(names, all[i]);
    }
    return g_strv_builder_end(names);
}

static bool print_checks(const hd_report *report, const hd_text *text, G_GNUC_UNUSED GError **error)
{
    hd_check_summary summary = hd_check_summary_read(report->recording);
    if (!summary.ran)
        return true;
    g_auto(GStrv) names = names_of(summary.ran);
    g_autofree char *list = g_strjoinv(", ", names);
    guint found = hd_findings_count_of_checks(report->job->findings);
    g_autofree char *rest = summary.suppressed ? g_strdup_printf(", and %s suppressed",
                                                                 hd_count(summary.suppressed).text)
                                               : g_strdup("");
    hd_text_line(text, HD_STYLE_PLAIN, "Checked %s: %s%s.", list,
                 found ? hd_count_of(found, "finding").text : "no finding", rest);
    return true;
}

static bool add_checks(const hd_report *report, json_t *root, G_GNUC_UNUSED GError **error)
{
    hd_check_summary summary = hd_check_summary_read(report->recording);
    g_auto(GStrv) names = names_of(summary.ran);
    json_object_set_new(root, "checks",
                        json_pack("{so sI}", "ran", hd_json_texts(names), "suppressed",
                                  (json_int_t)summary.suppressed));
    return true;
}

const hd_section hd_section_checks = {.text = print_checks, .json = add_checks};
