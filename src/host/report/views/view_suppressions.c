/* A suppression file for the findings of the checks, ready to paste. */
#include "host/checks/suppressions.h"
#include "host/report/report.h"

#include <string.h>

/* Not through hd_text_line, which would fold long lines. */
static bool print_suppressions(const hd_report *report, const hd_text *text,
                               G_GNUC_UNUSED GError **error)
{
    const GPtrArray *findings = report->job->findings;
    g_autoptr(GHashTable) printed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    fputs("# Give this file to `heddle run --suppress`.\n", text->stream);
    for (guint i = 0; i < findings->len; i++) {
        const hd_finding *finding = g_ptr_array_index(findings, i);
        char *line = finding->check_rule ? hd_suppression_for(finding) : NULL;
        if (!line || !g_hash_table_add(printed, line))
            continue;
        g_autofree char *headline = g_strndup(finding->message, strcspn(finding->message, "\n"));
        g_autofree char *comment = hd_printable(headline), *entry = hd_printable(line);
        fprintf(text->stream, "\n# %s\n%s\n", comment, entry);
    }
    return true;
}

const hd_view hd_view_suppressions = {.name = "suppressions", .text = print_suppressions};
