#include "host/report/diff/diff_output.h"
#include "host/report/findings.h"

static json_t *path_json(const hd_diff *diff, hd_id path)
{
    g_autoptr(GPtrArray) names = hd_diff_path_names(diff, path);
    return hd_json_texts((char **)names->pdata);
}

static json_t *excess_json(const hd_diff *diff, double excess)
{
    return json_real(excess / (diff->new->metric->unit == HD_UNIT_NANOSECONDS ? 1e9 : 1));
}

static json_t *part_json(const hd_diff *diff, const hd_change *change)
{
    hd_unit unit = diff->new->metric->unit;
    g_autofree char *key = g_strconcat("change_", hd_unit_key(unit), NULL);
    json_t *entry = json_pack(
        "{so so sb so}", "function", hd_json_text(hd_aligned_name(diff->alignment, change->path)),
        key, excess_json(diff, change->excess), "within_noise",
        hd_is_noise(diff->alignment, change->costs), "path", path_json(diff, change->path));
    hd_json_set_amount(entry, "old_", unit, change->costs.old);
    hd_json_set_amount(entry, "new_", unit, change->costs.new);
    hd_id old_path = hd_aligned_at(diff->alignment, change->path)->old_path;
    if (old_path && old_path != change->path)
        json_object_set_new(entry, "old_path", path_json(diff, old_path));
    return entry;
}

static json_t *change_json(const hd_diff *diff, const hd_change *change)
{
    json_t *entry = part_json(diff, change);
    if (change->has_callees) {
        g_autoptr(GArray) parts = hd_change_parts(diff->alignment, change);
        json_t *list = json_array();
        for (guint i = 0; i < parts->len; i++)
            json_array_append_new(list, part_json(diff, &g_array_index(parts, hd_change, i)));
        json_object_set_new(entry, "parts", list);
    }
    return entry;
}

static json_t *findings_json(const GArray *changes)
{
    static const char *const keys[HD_FINDING_CHANGE_KINDS] = {"came", "went", "stayed", "only_old",
                                                              "only_new"};
    if (!changes)
        return json_null();
    json_t *object = json_object();
    for (hd_finding_change_kind kind = 0; kind < HD_FINDING_CHANGE_KINDS; kind++) {
        g_autoptr(GPtrArray) findings = g_ptr_array_new();
        for (guint i = 0; i < changes->len; i++) {
            const hd_finding_change *change = &g_array_index(changes, hd_finding_change, i);
            if (change->kind == kind)
                g_ptr_array_add(findings, (gpointer)change->finding);
        }
        json_object_set_new(object, keys[kind], hd_json_findings(findings));
    }
    return object;
}

/* NULL without a perfect time to compare with, or for a run of no length. */
static json_t *efficiency_json(const hd_diff *diff, const hd_report *run)
{
    return hd_diff_has_efficiency(diff, run)
               ? json_real(hd_diff_ideal_ns(diff, run) / (double)run->job->wall_ns)
               : NULL;
}

json_t *hd_json_diff_runs(const hd_diff *diff)
{
    json_t *runs = json_array();
    for (guint i = 0; i < diff->runs->len; i++) {
        const hd_report *run = diff->runs->pdata[i];
        json_array_append_new(
            runs, json_pack("{so si so so? sb}", "recording", hd_json_text(run->recording->path),
                            "ranks", run->job->ranks, "wall_seconds",
                            hd_json_seconds(run->job->wall_ns), "efficiency",
                            efficiency_json(diff, run), "failed", run->job->exit_status > 0));
    }
    return runs;
}

json_t *hd_json_diff(const hd_diff *diff)
{
    const hd_report *old = diff->old, *new = diff->new;
    json_t *changes = json_array();
    for (guint i = 0; i < diff->changes->len; i++)
        json_array_append_new(changes,
                              change_json(diff, &g_array_index(diff->changes, hd_change, i)));
    json_t *root = json_pack(
        "{s[oo] s[ii] so so so}", "wall_seconds", hd_json_seconds(old->job->wall_ns),
        hd_json_seconds(new->job->wall_ns), "ranks", old->job->ranks, new->job->ranks, "changes",
        changes, "findings", findings_json(diff->findings), "runs", hd_json_diff_runs(diff));
    if (diff->scaling == HD_SCALING_PERIODS)
        json_object_set_new(root, "periods",
                            json_pack("[[oo][oo]]", hd_json_seconds(old->filter.from_ns),
                                      hd_json_seconds(hd_period_end_ns(old)),
                                      hd_json_seconds(new->filter.from_ns),
                                      hd_json_seconds(hd_period_end_ns(new))));
    else if (diff->scaling != HD_SCALING_NONE)
        json_object_set_new(root, "scaling",
                            json_pack("{ss so?}", "kind",
                                      diff->scaling == HD_SCALING_STRONG ? "strong" : "weak",
                                      "efficiency", efficiency_json(diff, new)));
    return root;
}
