#include "host/report/export/html/page_words.h"

#include "host/loops/stored_loops.h"
#include "host/report/findings.h"
#include "host/report/mpi_table.h"
#include "host/report/summary.h"

/* Later findings have only their brief lines. */
#define MOST_BYTES_OF_STACKS 1000000
#define MOST_FINDINGS 100

extern const hd_section hd_section_verdict, hd_section_names, hd_section_checks,
    hd_section_efficiency, hd_section_io, hd_section_memory, hd_section_counters, hd_section_heap;
extern const hd_view hd_view_steps, hd_view_io, hd_view_loops, hd_view_memory, hd_view_placement;

/* It writes to the array under `key`, which it adds if need be. */
static hd_text text_into(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    return (hd_text){.unicode = true, .transcript = json_object_get(object, key)};
}

static bool transcribe(const hd_report *report, hd_text_hook *print, json_t *object,
                       const char *key, GError **error)
{
    hd_text text = text_into(object, key);
    return print(report, &text, error);
}

static json_t *frame_json(const hd_named_frame *frame)
{
    return frame ? hd_json_frame(frame->function, frame->file, frame->line) : json_null();
}

static json_t *entry_json(const hd_finding *entry, const hd_named_stack *stack)
{
    g_autoptr(GArray) rows = hd_fold_stack(stack);
    json_t *folded = json_array();
    for (guint i = 0; i < rows->len; i++) {
        const hd_stack_row *row = &g_array_index(rows, hd_stack_row, i);
        json_array_append_new(
            folded, json_pack("{so si}", "frame", frame_json(row->frame), "count", row->count));
    }
    json_t *object =
        json_pack("{so so so so so}", "ranks", hd_json_rank_set(entry->ranks), "message",
                  hd_json_text(entry->message), "waits_for", hd_json_rank_set(entry->waits_for),
                  "where", frame_json(hd_most_telling_frame(stack)), "stack", folded);
    if (entry->thread_wait.exists) {
        json_object_set_new(object, "thread", json_integer(entry->thread_wait.waiter));
        json_object_set_new(object, "waits_for_thread", json_integer(entry->thread_wait.awaited));
    }
    return object;
}

/* Where each rank was and whom it waited for, to be drawn. */
static json_t *ending_json(const hd_finding *finding)
{
    json_t *related = json_array();
    for (guint i = 0; i < finding->related->len; i++) {
        const hd_finding *entry = finding->related->pdata[i];
        if (g_strcmp0(entry->message, HD_LATEST_CALLS) != 0)
            json_array_append_new(related, entry_json(entry, entry->stack));
    }
    return json_pack("{so so* so}", "own", entry_json(finding, finding->stack), "culprit",
                     finding->culprit ? entry_json(finding->culprit, finding->stack) : NULL,
                     "related", related);
}

static json_t *finding_json(const hd_finding *finding, bool has_stacks)
{
    json_t *object =
        json_pack("{ss sb so so}", "kind", hd_finding_kind_name(finding->kind), "is_fault",
                  !hd_finding_is_advice(finding), "ranks", hd_json_rank_set(finding->ranks),
                  "where", frame_json(hd_most_telling_frame(finding->stack)));
    hd_text text = text_into(object, "brief");
    hd_print_finding_briefly(&text, finding);
    if (!has_stacks)
        return object;
    text = text_into(object, "stacks");
    hd_print_finding_stacks(&text, finding);
    if (finding->kind == HD_FINDING_CRASH || finding->kind == HD_FINDING_DEADLOCK ||
        finding->kind == HD_FINDING_HANG)
        json_object_set_new(object, "ending", ending_json(finding));
    return object;
}

static void add_findings(const GPtrArray *findings, json_t *words)
{
    json_t *list = json_array();
    size_t bytes = 0;
    for (guint i = 0; i < MIN(findings->len, MOST_FINDINGS); i++) {
        json_t *finding = finding_json(findings->pdata[i], bytes < MOST_BYTES_OF_STACKS);
        bytes += json_dumpb(finding, NULL, 0, JSON_COMPACT);
        json_array_append_new(list, finding);
    }
    json_object_set_new(words, "findings", list);
    json_object_set_new(words, "findings_left_out",
                        json_integer(findings->len - (json_int_t)json_array_size(list)));
}

static bool add_summary(const hd_report *report, json_t *words, GError **error)
{
    static const hd_section *const facts[] = {&hd_section_efficiency, &hd_section_checks,
                                              &hd_section_io,         &hd_section_memory,
                                              &hd_section_counters,   &hd_section_heap};
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        if (!transcribe(report, facts[i]->text, words, "facts", error))
            return false;
    }
    hd_text text = text_into(words, "samples");
    hd_print_samples(report, &text);
    text = text_into(words, "notes");
    for (guint i = 0; i < report->job->notices->len; i++)
        hd_print_notice(&text, report->job->notices->pdata[i]);
    return transcribe(report, hd_section_names.text, words, "notes", error) &&
           transcribe(report, hd_section_verdict.text, words, "verdict", error);
}

/* Loops are kept by time alone. */
static bool add_loops(const hd_report *report, json_t *views, GError **error)
{
    g_autoptr(hd_loops) loops = hd_loops_read(report->recording, HD_LOOPS_ALONE, error);
    if (!loops || !loops->were_sought || !loops->loops->len)
        return loops != NULL;
    if (report->filter.metric == HD_METRIC_TIME)
        return transcribe(report, hd_view_loops.text, views, "loops", error);
    hd_filter filter = hd_filter_by_time(&report->filter);
    g_autoptr(hd_report) by_time = hd_report_new(report->recording, &filter, error);
    return by_time && transcribe(by_time, hd_view_loops.text, views, "loops", error);
}

static bool add_views(const hd_report *report, json_t *views, GError **error)
{
    static const hd_view *const plain[] = {&hd_view_io, &hd_view_memory, &hd_view_placement};
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++) {
        if (!transcribe(report, plain[i]->text, views, plain[i]->name, error))
            return false;
    }
    return add_loops(report, views, error) &&
           (!report->job->steps->len ||
            transcribe(report, hd_view_steps.text, views, "steps", error));
}

json_t *hd_page_words(const hd_report *report, GError **error)
{
    const GPtrArray *findings = hd_report_findings(report, error);
    g_autoptr(json_t) words = json_pack("{s{}}", "views");
    if (!findings || !add_summary(report, words, error) ||
        !add_views(report, json_object_get(words, "views"), error))
        return NULL;
    add_findings(findings, words);
    return g_steal_pointer(&words);
}

json_t *hd_page_mpi_words(const hd_report *report, const hd_mpi_profile *sites, guint limit)
{
    if (!sites->rows->len)
        return json_null();
    hd_text text = {.transcript = json_array()};
    hd_mpi_print_heading(report, &text, sites);
    hd_mpi_print_sites(report, &text, sites, limit);
    return text.transcript;
}
