/* Says when the hot code has no names or no lines, and how to get them. */
#include "core/base/classifier.h"
#include "host/report/report.h"

/* Of the processor time outside MPI and waits. */
#define HOT_SHARE 0.25
#define LEAST_SAMPLES 20

typedef struct {
    const char *module;
    uint64_t cpu_ns, samples;
} nameless;

typedef bool lack_test(const hd_function *function, const hd_site *site);

static bool lacks_name(const hd_function *function, G_GNUC_UNUSED const hd_site *site)
{
    return function->kind == HD_FRAME_UNNAMED;
}

/* Few can rebuild the system's libraries, and their functions' names mostly do. */
static bool lacks_line(const hd_function *function, const hd_site *site)
{
    return (function->kind == HD_FRAME_NATIVE || function->kind == HD_FRAME_UNNAMED) &&
           !site->file && *function->module == '/' &&
           hd_classify_module(function->module) == HD_CLASS_USER;
}

/* The module with the most time in code that has the lack, and the share of all such code. */
static const char *worst_module(const hd_report *report, lack_test *lacks, double *share)
{
    const hd_paths *paths = report->job->paths;
    g_autofree nameless *sites = g_new0(nameless, paths->sites->len);
    uint64_t all_ns = 0;
    for (guint i = 0; i < report->costs->len; i++) {
        const hd_cost *cost = hd_cost_at(report->costs, i);
        if (cost->state != HD_STATE_WORK)
            continue;
        nameless *sum = &sites[hd_paths_path(paths, cost->path)->site];
        sum->cpu_ns += cost->cpu_ns;
        sum->samples += cost->samples;
        all_ns += cost->cpu_ns;
    }
    g_autoptr(GHashTable) modules = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    nameless worst = {0};
    for (hd_id site = 1; site < paths->sites->len; site++) {
        const hd_function *function = hd_site_function(paths, site);
        if (!sites[site].cpu_ns || !*function->module ||
            !lacks(function, hd_paths_site(paths, site)))
            continue;
        nameless *sum = g_hash_table_lookup(modules, function->module);
        if (!sum)
            g_hash_table_insert(modules, (gpointer)function->module, sum = g_new0(nameless, 1));
        *sum = (nameless){function->module, sum->cpu_ns + sites[site].cpu_ns,
                          sum->samples + sites[site].samples};
        worst = sum->cpu_ns > worst.cpu_ns ? *sum : worst;
    }
    *share = (double)worst.cpu_ns / (double)MAX(all_ns, 1);
    return *share >= HOT_SHARE && worst.samples >= LEAST_SAMPLES ? worst.module : NULL;
}

static bool print_names(const hd_report *report, const hd_text *text, G_GNUC_UNUSED GError **error)
{
    double share;
    const char *stripped = worst_module(report, lacks_name, &share);
    const char *module = stripped ? stripped : worst_module(report, lacks_line, &share);
    if (!module)
        return true;
    g_autofree char *name = g_path_get_basename(module);
    if (!stripped)
        hd_text_line(text, HD_STYLE_PLAIN,
                     "Note: %.0f%% of the work is in %s, which has no source lines. Build it with "
                     "-g to get them.",
                     100 * share, name);
    else
        hd_text_line(text, HD_STYLE_PLAIN,
                     "Note: %.0f%% of the work has no names, as %s is stripped. %s", 100 * share,
                     name,
                     hd_classify_module(module) == HD_CLASS_USER
                         ? "Build it with -g, do not strip it, and run again."
                         : "Install its debug symbols (the package -dbgsym or -debuginfo), or set "
                           "DEBUGINFOD_URLS, and run again.");
    return true;
}

const hd_section hd_section_names = {.text = print_names, .opens_group = true};
