#include "host/counters/ratios.h"

#include <string.h>

/* Only counts of the same mode can be compared, so both names must have the same modifier. */
static hd_metric_id find(const hd_metrics *metrics, const GArray *uses, const char *name,
                         const char *modifier)
{
    g_autofree char *whole = g_strconcat(name, modifier, NULL);
    hd_metric_id id = hd_metrics_find(metrics, whole);
    for (guint i = 0; i < uses->len; i++) {
        if (g_array_index(uses, hd_counter_use, i).metric == id)
            return id;
    }
    return HD_NO_METRIC;
}

static hd_metric_id find_either(const hd_metrics *metrics, const GArray *uses, const char *name,
                                const char *alias, const char *modifier)
{
    hd_metric_id id = find(metrics, uses, name, modifier);
    return id == HD_NO_METRIC ? find(metrics, uses, alias, modifier) : id;
}

static void add(GArray *ratios, hd_ratio ratio, const char *subject, const char *words,
                const char *heading)
{
    if (g_str_has_prefix(subject, "instructions"))
        g_snprintf(ratio.heading, sizeof ratio.heading, "%s%s", heading,
                   subject + strlen("instructions"));
    else
        g_snprintf(ratio.heading, sizeof ratio.heading, "%s %s", subject, heading);
    g_snprintf(ratio.title, sizeof ratio.title, "%s %s", subject, words);
    g_strlcpy(ratio.key, ratio.title, sizeof ratio.key);
    g_strdelimit(ratio.key, " -:", '_');
    if (ratio.below != HD_NO_METRIC)
        g_array_append_val(ratios, ratio);
}

/* perf pairs cache-misses with cache-references, and X-load-misses with X-loads. */
static void add_for_misses(GArray *ratios, const hd_metrics *metrics, const GArray *uses,
                           hd_metric_id id, const char *subject, const char *modifier)
{
    g_autofree char *plural =
        g_strconcat(subject, g_str_has_suffix(subject, "ch") ? "es" : "s", NULL);
    g_autofree char *alias =
        g_strconcat(subject, strcmp(subject, "cache") == 0 ? "-references" : "-instructions", NULL);
    g_autofree char *label = g_strconcat(subject, modifier, NULL);
    add(ratios,
        (hd_ratio){.above = id,
                   .below = find_either(metrics, uses, plural, alias, modifier),
                   .scale = 1,
                   .is_share = true},
        label, "miss rate", "miss%");
    add(ratios,
        (hd_ratio){
            .above = id, .below = find(metrics, uses, "instructions", modifier), .scale = 1000},
        label, "misses per 1000 instructions", "MPKI");
}

GArray *hd_ratios_of(const hd_metrics *metrics, const GArray *uses)
{
    GArray *ratios = g_array_new(FALSE, FALSE, sizeof(hd_ratio));
    for (guint i = 0; i < uses->len; i++) {
        hd_metric_id id = g_array_index(uses, hd_counter_use, i).metric;
        const char *whole = hd_metric_at(metrics, id)->name,
                   *modifier = whole + strcspn(whole, ":");
        g_autofree char *name = g_strndup(whole, (size_t)(modifier - whole));
        if (strcmp(name, "instructions") == 0)
            add(ratios,
                (hd_ratio){.above = id,
                           .below = find_either(metrics, uses, "cycles", "cpu-cycles", modifier),
                           .scale = 1},
                whole, "per cycle", "IPC");
        if (g_str_has_suffix(name, "-misses")) {
            name[strlen(name) - strlen("-misses")] = '\0';
            add_for_misses(ratios, metrics, uses, id, name, modifier);
        }
    }
    return ratios;
}

double hd_ratio_value(const hd_ratio *ratio, uint64_t above, uint64_t below)
{
    return below ? ratio->scale * (double)above / (double)below : -1;
}

hd_figure hd_ratio_figure(const hd_ratio *ratio, uint64_t above, uint64_t below)
{
    hd_figure figure = {"-"};
    if (below)
        g_snprintf(figure.text, sizeof figure.text, ratio->is_share ? "%.1f%%" : "%.2f",
                   hd_ratio_value(ratio, above, below) * (ratio->is_share ? 100 : 1));
    return figure;
}
