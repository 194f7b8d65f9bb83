/* A line for each call path, root first, with its own cost in microseconds, bytes or calls. */
#include "host/report/report.h"

#include <inttypes.h>

static char *frame_text(const char *name)
{
    g_autofree char *printable = hd_printable(name);
    GString *text = g_string_new(printable);
    g_string_replace(text, ";", "\\x3b", 0);
    return g_string_free(text, FALSE);
}

static bool write_folded(const hd_report *report, FILE *stream, G_GNUC_UNUSED GError **error)
{
    g_autoptr(hd_call_tree) tree =
        hd_call_tree_new(report->job->paths, report->costs, &report->filter, HD_TREE_BY_NAME);
    g_autofree gsize *length_at_depth = g_new0(gsize, tree->nodes->len);
    g_autoptr(GString) line = g_string_new(NULL);
    uint32_t depth = 0;
    for (hd_id id = 0; (id = hd_call_tree_next(tree, id, &depth)) && !ferror(stream);) {
        const hd_call_node *node = hd_call_tree_node(tree, id);
        g_autofree char *frame = frame_text(hd_site_name(tree->paths, node->site));
        g_string_truncate(line, length_at_depth[depth - 1]);
        g_string_append(g_string_append(line, depth > 1 ? ";" : ""), frame);
        length_at_depth[depth] = line->len;
        uint64_t value =
            report->metric->unit == HD_UNIT_NANOSECONDS ? (node->self + 500) / 1000 : node->self;
        if (value)
            fprintf(stream, "%s %" PRIu64 "\n", line->str, value);
    }
    return true;
}

const hd_format hd_format_folded = {.name = "folded", .write = write_folded};
