#include "host/report/diff/diff.h"

#include "host/report/findings.h"
#include "host/report/text/names.h"

#include <math.h>
#include <string.h>

#define LONGEST_PATH 64
#define NAME_COLUMNS 40

static double rank_ratio(const hd_report *old, const hd_report *new)
{
    return (double)new->job->ranks / old->job->ranks;
}

uint64_t hd_period_end_ns(const hd_report *report)
{
    return report->filter.to_ns ? report->filter.to_ns : report->job->wall_ns;
}

static uint64_t period_ns(const hd_report *report)
{
    return hd_period_end_ns(report) - report->filter.from_ns;
}

hd_diff *hd_diff_new(const GPtrArray *runs, hd_scaling scaling, GError **error)
{
    const hd_report *old = runs->pdata[0], *new = runs->pdata[runs->len - 1];
    GArray *findings = NULL;
    if (scaling != HD_SCALING_PERIODS && !(findings = hd_finding_changes(old, new, error)))
        return NULL;
    double growth = scaling == HD_SCALING_WEAK ? rank_ratio(old, new) : 1;
    if (scaling == HD_SCALING_PERIODS)
        growth = (double)period_ns(new) / (double)MAX(period_ns(old), 1);
    hd_alignment *alignment = hd_align(old->tree, new->tree, growth);
    double largest = (double)MAX(old->total, new->total);
    hd_diff *diff = g_new(hd_diff, 1);
    *diff = (hd_diff){.runs = runs,
                      .old = old,
                      .new = new,
                      .scaling = scaling,
                      .alignment = alignment,
                      .changes = hd_changes(alignment),
                      .findings = findings,
                      .least = largest *new->least_share *new->waiting_weight};
    return diff;
}

void hd_diff_free(hd_diff *diff)
{
    hd_alignment_free(diff->alignment);
    g_array_unref(diff->changes);
    if (diff->findings)
        g_array_unref(diff->findings);
    g_free(diff);
}

bool hd_diff_has_sizes(const hd_diff *diff)
{
    return diff->scaling != HD_SCALING_PERIODS && diff->old->job->ranks != diff->new->job->ranks &&
           !diff->old->job->steps->len && !diff->new->job->steps->len;
}

double hd_diff_ideal_ns(const hd_diff *diff, const hd_report *run)
{
    return (double)diff->old->job->wall_ns /
           (diff->scaling == HD_SCALING_STRONG ? rank_ratio(diff->old, run) : 1);
}

bool hd_diff_has_efficiency(const hd_diff *diff, const hd_report *run)
{
    return hd_scaling_has_ideal(diff->scaling) && diff->old->job->exit_status <= 0 &&
           run->job->exit_status <= 0;
}

guint hd_diff_shown_changes(const hd_diff *diff)
{
    guint count = 0;
    while (count < diff->changes->len &&
           fabs(g_array_index(diff->changes, hd_change, count).excess) > diff->least)
        count++;
    return count;
}

GPtrArray *hd_diff_path_names(const hd_diff *diff, hd_id path)
{
    GPtrArray *names = g_ptr_array_new();
    for (; path && names->len < LONGEST_PATH;
         path = hd_paths_path(diff->alignment->paths, path)->parent)
        g_ptr_array_insert(names, 0, (gpointer)hd_aligned_name(diff->alignment, path));
    g_ptr_array_add(names, NULL);
    return names;
}

static hd_figure size_of(const hd_diff *diff, double excess)
{
    return hd_report_amount(diff->new, (uint64_t)llround(fabs(excess)));
}

hd_figure hd_diff_signed(const hd_diff *diff, double excess)
{
    hd_figure figure;
    g_snprintf(figure.text, sizeof figure.text, "%s%.40s", excess < 0 ? "-" : "+",
               size_of(diff, excess).text);
    return figure;
}

char *hd_diff_headline(const hd_diff *diff)
{
    double before = (double)diff->old->job->wall_ns, after = (double)diff->new->job->wall_ns;
    if (diff->scaling == HD_SCALING_PERIODS)
        return g_strdup_printf("Two periods, of %s and %s.",
                               hd_nanoseconds(period_ns(diff->old)).text,
                               hd_nanoseconds(period_ns(diff->new)).text);
    bool old_failed = diff->old->job->exit_status > 0, new_failed = diff->new->job->exit_status > 0;
    if (old_failed != new_failed || (new_failed && hd_scaling_has_ideal(diff->scaling)))
        return g_strdup_printf("The %s run FAILED, so the times say little: %s before, %s now.",
                               new_failed ? "new" : "old", hd_seconds(before / 1e9).text,
                               hd_seconds(after / 1e9).text);
    if (hd_scaling_has_ideal(diff->scaling)) {
        double ideal = hd_diff_ideal_ns(diff, diff->new);
        return g_strdup_printf("%s scaling is %s efficient: %s, where %s would be perfect.",
                               diff->scaling == HD_SCALING_STRONG ? "Strong" : "Weak",
                               hd_percent(ideal, after).text, hd_seconds(after / 1e9).text,
                               hd_seconds(ideal / 1e9).text);
    }
    g_autofree char *change =
        before == after
            ? g_strdup("No change")
            : g_strdup_printf("%s %s time", hd_percent(fabs(after - before), before).text,
                              after > before ? "more" : "less");
    return g_strdup_printf("%s: %s before, %s now.", change, hd_seconds(before / 1e9).text,
                           hd_seconds(after / 1e9).text);
}

static char *short_name(const hd_diff *diff, hd_id path)
{
    return hd_bare_name(hd_aligned_name(diff->alignment, path), NAME_COLUMNS);
}

typedef struct {
    hd_cost_pair costs;
    guint paths;
    hd_id path; /* one of them */
} function_sum;

/* A marker such as [idle] is left out, since it only echoes what some function did. */
static const function_sum *most_changed(const hd_diff *diff, const function_sum *sums,
                                        bool is_code_wanted)
{
    const hd_alignment *alignment = diff->alignment;
    const function_sum *best = NULL;
    double most = diff->least;
    for (const function_sum *own = sums; own < sums + alignment->functions->len; own++) {
        const hd_aligned_function *function =
            own->paths ? hd_aligned_function_of(alignment, own->path) : NULL;
        double size = fabs(hd_excess(alignment, own->costs));
        if (function && !function->is_marker && (function->is_code || !is_code_wanted) &&
            size > most && !hd_is_noise(alignment, own->costs)) {
            best = own;
            most = size;
        }
    }
    return best;
}

static char *change_words(const hd_diff *diff, const function_sum *sum)
{
    g_autofree char *name = short_name(diff, sum->path);
    g_autofree char *paths =
        sum->paths > 1 ? g_strdup_printf(" on %u call paths", sum->paths) : g_strdup("");
    return g_strdup_printf("%s: %s%s, from %s to %s.", name,
                           hd_diff_signed(diff, hd_excess(diff->alignment, sum->costs)).text, paths,
                           hd_report_amount(diff->new, sum->costs.old).text,
                           hd_report_amount(diff->new, sum->costs.new).text);
}

/* A function that changed under many callers has many rows, so rows are summed by function. */
char *hd_diff_lead(const hd_diff *diff)
{
    const hd_alignment *alignment = diff->alignment;
    g_autofree function_sum *sums = g_new0(function_sum, alignment->functions->len);
    guint shown = hd_diff_shown_changes(diff);
    for (guint i = 0; i < shown; i++) {
        const hd_change *change = &g_array_index(diff->changes, hd_change, i);
        function_sum *own = &sums[hd_paths_path(alignment->paths, change->path)->site];
        hd_cost_pair_add(&own->costs, change->costs);
        own->paths++;
        own->path = change->path;
    }
    const function_sum *best = most_changed(diff, sums, false),
                       *code = most_changed(diff, sums, true);
    if (!best)
        return NULL;
    const char *kind =
        hd_scaling_has_ideal(diff->scaling) ? "furthest from perfect" : "that changed most";
    g_autofree char *words = change_words(diff, best);
    /* The waits of many ranks outweigh the change on one rank that causes them. */
    if (!code || code == best ||
        hd_excess(alignment, code->costs) * hd_excess(alignment, best->costs) < 0)
        return g_strdup_printf("The function %s is %s", kind, words);
    g_autofree char *own_words = change_words(diff, code);
    return g_strdup_printf("Outside MPI, the function %s is %s In MPI it is %s", kind, own_words,
                           words);
}

char *hd_diff_run_words(const hd_report *run)
{
    g_autofree char *scope = hd_report_scope(run);
    g_autofree char *failure =
        run->job->exit_status > 0
            ? g_strdup_printf("; it FAILED with status %d", run->job->exit_status)
            : g_strdup("");
    guint steps = run->job->steps->len;
    hd_figure size =
        steps ? hd_count_of(steps, "step") : hd_count_of((uint64_t)run->job->ranks, "rank");
    return g_strdup_printf("%s: %s %s %s, %s%s", run->recording->path,
                           hd_nanoseconds(run->job->wall_ns).text, steps ? "in" : "on", size.text,
                           scope, failure);
}

char *hd_diff_caption(const hd_diff *diff)
{
    return g_strconcat(
        "Calls by the change in their ", hd_report_column(diff->new),
        hd_scaling_has_ideal(diff->scaling)   ? " beyond perfect scaling, summed over ranks"
        : diff->scaling == HD_SCALING_PERIODS ? ", for periods of the new one's length"
                                              : ", summed over ranks and threads",
        NULL);
}

/* The old caller of a call whose caller is another one now; NULL for any other call. */
static char *former_caller(const hd_diff *diff, hd_id path)
{
    const hd_paths *paths = diff->alignment->paths;
    hd_id old = hd_aligned_at(diff->alignment, path)->old_path;
    hd_id before = hd_paths_path(paths, old)->parent, now = hd_paths_path(paths, path)->parent;
    return before && hd_paths_path(paths, before)->site != hd_paths_path(paths, now)->site
               ? short_name(diff, before)
               : NULL;
}

char *hd_diff_note(const hd_diff *diff, const hd_change *change)
{
    const hd_aligned_function *function = hd_aligned_function_of(diff->alignment, change->path);
    hd_cost_pair total = hd_aligned_at(diff->alignment, change->path)->total;
    if (hd_is_noise(diff->alignment, change->costs))
        return g_strdup("within noise");
    g_autoptr(GString) note = g_string_new(NULL);
    if (!function->in_old || !function->in_new)
        g_string_append(note, function->in_new ? ", new" : ", gone");
    if (total.old != change->costs.old || total.new != change->costs.new)
        g_string_append(note, ", without callees");
    g_autofree char *caller = former_caller(diff, change->path);
    g_autofree char *callee = change->mostly_in ? short_name(diff, change->mostly_in) : NULL;
    if (caller)
        g_string_append_printf(note, ", was under %s", caller);
    else if (callee)
        g_string_append_printf(note, ", mostly in %s", callee);
    return g_strdup(note->len ? note->str + strlen(", ") : "");
}

char *hd_finding_change_label(const hd_finding_change *change)
{
    bool is_old = change->kind == HD_FINDING_ONLY_OLD;
    if (change->doubt)
        return g_strdup_printf("Only in the %s run, but the %s one %s", is_old ? "old" : "new",
                               is_old ? "new" : "old", change->doubt);
    return g_strdup(change->kind == HD_FINDING_CAME   ? "Came"
                    : change->kind == HD_FINDING_WENT ? "Went"
                                                      : "Stayed");
}

char *hd_finding_change_words(const hd_finding_change *change)
{
    const char *message = change->finding->message;
    g_autofree char *headline = g_strndup(message, strcspn(message, "\n"));
    const hd_named_frame *frame = hd_most_telling_frame(change->finding->stack);
    if (!frame || !frame->function || strstr(headline, frame->function))
        return g_steal_pointer(&headline);
    g_autofree char *name = hd_bare_name(frame->function, NAME_COLUMNS);
    g_autofree char *place = hd_place(frame->file, frame->line);
    return g_strdup_printf("%s (%s%s%s)", headline, name, *place ? ", " : "", place);
}
