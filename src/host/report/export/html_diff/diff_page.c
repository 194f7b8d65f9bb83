#include "host/report/export/html_diff/diff_page.h"

#include "host/report/diff/diff_output.h"
#include "host/report/export/page_shell.h"
#include "host/util/shortening.h"

#define MOST_ROWS 100
#define MOST_CALLS 20000
#define DEEPEST_CALL 200
#define LEAST_CALL_SHARE 0.0005
#define LABEL_COLUMNS 80

static const unsigned char body[] = {
#include "page/diff_body.inc"
};
static const unsigned char style[] = {
#include "page/diff_style.inc"
};
static const unsigned char script[] = {
#include "page/diff_script.inc"
};

static json_t *taken_text(char *text)
{
    json_t *value = hd_json_text(text);
    g_free(text);
    return value;
}

static json_t *figures_json(const hd_diff *diff, hd_cost_pair costs)
{
    return json_pack(
        "{ss ss ss sb}", "change", hd_diff_signed(diff, hd_excess(diff->alignment, costs)).text,
        "old", hd_report_amount(diff->new, costs.old).text, "new",
        hd_report_amount(diff->new, costs.new).text, "noise", hd_is_noise(diff->alignment, costs));
}

static json_t *call_json(const hd_diff *diff, hd_id id, guint parent)
{
    const hd_aligned_path *path = hd_aligned_at(diff->alignment, id);
    const char *name = id ? hd_aligned_name(diff->alignment, id) : "all";
    json_t *call = figures_json(diff, path->total);
    json_object_update_new(
        call, json_pack("{si so so sf sf sb}", "parent", (int)parent, "name", hd_json_text(name),
                        "label", taken_text(hd_bare_name(name, LABEL_COLUMNS)), "expected",
                        diff->alignment->growth * (double)path->total.old, "actual",
                        (double)path->total.new, "moved", id && !path->is_intact));
    return call;
}

static double size_of(const hd_alignment *alignment, hd_id id)
{
    hd_cost_pair total = hd_aligned_at(alignment, id)->total;
    return alignment->growth * (double)total.old + (double)total.new;
}

/* Callers come first. `index_of` gets each path's call, or that of its nearest caller on the page.
 */
static json_t *calls_json(const hd_diff *diff, guint *index_of, guint *left_out)
{
    const hd_alignment *alignment = diff->alignment;
    json_t *calls = json_pack("[o]", call_json(diff, 0, 0));
    g_autofree guint *depth = g_new0(guint, alignment->costs->len);
    for (hd_id id = 1; id < alignment->costs->len; id++) {
        hd_id parent = hd_paths_path(alignment->paths, id)->parent;
        index_of[id] = index_of[parent];
        depth[id] = depth[parent] + 1;
        if (size_of(alignment, id) <= LEAST_CALL_SHARE * size_of(alignment, 0) ||
            depth[id] > DEEPEST_CALL || json_array_size(calls) == MOST_CALLS) {
            *left_out += size_of(alignment, id) > 0;
            continue;
        }
        index_of[id] = (guint)json_array_size(calls);
        json_array_append_new(calls, call_json(diff, id, index_of[parent]));
    }
    return calls;
}

static json_t *changes_json(const hd_diff *diff, const guint *index_of, guint count)
{
    json_t *rows = json_array();
    for (guint i = 0; i < count; i++) {
        const hd_change *change = &g_array_index(diff->changes, hd_change, i);
        g_autoptr(GPtrArray) names = hd_diff_path_names(diff, change->path);
        json_t *row = figures_json(diff, change->costs), *path = json_array();
        for (guint k = 0; names->pdata[k]; k++)
            json_array_append_new(path, taken_text(hd_bare_name(names->pdata[k], LABEL_COLUMNS)));
        json_object_update_new(row,
                               json_pack("{so so si sf}", "path", path, "note",
                                         taken_text(hd_diff_note(diff, change)), "call",
                                         (int)index_of[change->path], "excess", change->excess));
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *findings_json(const hd_diff *diff, guint count)
{
    json_t *list = json_array();
    for (guint i = 0; i < count; i++) {
        const hd_finding_change *change = &g_array_index(diff->findings, hd_finding_change, i);
        bool is_current = change->kind != HD_FINDING_WENT && change->kind != HD_FINDING_ONLY_OLD;
        json_array_append_new(
            list,
            json_pack("{so so so sb sb}", "label", taken_text(hd_finding_change_label(change)),
                      "words", taken_text(hd_finding_change_words(change)), "cure",
                      hd_json_text(is_current ? hd_finding_cure(change->finding) : NULL), "came",
                      change->kind == HD_FINDING_CAME, "went", change->kind == HD_FINDING_WENT));
    }
    return list;
}

/* null unless the runs are of several sizes. */
static json_t *sizes_json(const hd_diff *diff)
{
    if (!hd_diff_has_sizes(diff))
        return json_null();
    json_t *sizes = hd_json_diff_runs(diff);
    for (guint i = 0; i < diff->runs->len; i++) {
        const hd_report *run = diff->runs->pdata[i];
        json_t *size = json_array_get(sizes, i);
        json_object_set_new(size, "time", json_string(hd_nanoseconds(run->job->wall_ns).text));
        if (!hd_scaling_has_ideal(diff->scaling))
            continue;
        double ideal_ns = hd_diff_ideal_ns(diff, run);
        json_object_set_new(size, "perfect_seconds", json_real(ideal_ns / 1e9));
        if (hd_diff_has_efficiency(diff, run))
            json_object_set_new(size, "efficiency",
                                json_string(hd_percent(ideal_ns, (double)run->job->wall_ns).text));
    }
    return sizes;
}

void hd_write_diff_page(const hd_diff *diff, FILE *stream)
{
    g_autofree guint *index_of = g_new0(guint, diff->alignment->costs->len);
    guint calls_left_out = 0, changes = hd_diff_shown_changes(diff);
    guint findings = diff->findings ? diff->findings->len : 0;
    json_t *calls = calls_json(diff, index_of, &calls_left_out);
    g_autoptr(json_t) data = json_pack(
        "{so so s[oo] so ss sb so so so so s{si si si}}", "headline",
        taken_text(hd_diff_headline(diff)), "lead", taken_text(hd_diff_lead(diff)), "runs",
        taken_text(hd_diff_run_words(diff->old)), taken_text(hd_diff_run_words(diff->new)),
        "caption", taken_text(hd_diff_caption(diff)), "least",
        hd_report_amount(diff->new, (uint64_t)diff->least).text, "scales",
        hd_scaling_has_ideal(diff->scaling), "calls", calls, "changes",
        changes_json(diff, index_of, MIN(changes, MOST_ROWS)), "findings",
        findings_json(diff, MIN(findings, MOST_ROWS)), "sizes", sizes_json(diff), "left_out",
        "calls", (int)calls_left_out, "changes", (int)(changes - MIN(changes, MOST_ROWS)),
        "findings", (int)(findings - MIN(findings, MOST_ROWS)));
    hd_write_page((hd_page_parts){body, style, script}, data, stream);
}
