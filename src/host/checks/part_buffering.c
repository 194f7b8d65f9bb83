/* Finds the calls of a job that ended only because MPI buffered their data. */
#include "core/format/checks.h"
#include "host/checks/check_findings.h"
#include "host/checks/unbuffered.h"

typedef struct {
    hd_merge *merge;
    GHashTable *by_path; /* the findings so far, by their culprits' paths */
} circles;

static void *begin(G_GNUC_UNUSED hd_merge *merge)
{
    return hd_replay_new();
}

static void add(void *replay, hd_merge *merge, hd_merged_process *merged)
{
    hd_records table = hd_segment_image_table(merged->image, HD_KIND_MPI_ORDER, HD_OWNER_PROCESS,
                                              sizeof(hd_order_record));
    for (uint32_t i = 0; i < table.count; i++) {
        const hd_order_record *record = (const hd_order_record *)table.records + i;
        if (record->kind && record->kind <= HD_ORDER_COLLECTIVE)
            hd_replay_add(replay, merged->process->rank, record,
                          hd_merge_fault_path(merge, record->path));
    }
}

static hd_finding *add_finding(const circles *found, const hd_circle_step *culprit)
{
    bool sends = culprit->kind == HD_ORDER_SEND;
    hd_finding *finding =
        hd_merge_finding_at(found->merge, culprit->path, HD_FINDING_MPI_MISMATCH, NULL, NULL);
    finding->cure =
        g_strdup(sends ? "Post the receive first with MPI_Irecv, or use MPI_Sendrecv or MPI_Isend."
                       : "Give these calls the same order in all ranks.");
    hd_finding_say(finding, "This %s: else rank %d would wait for ever for rank %d to %s.\n%s",
                   sends ? "send works only because MPI buffers it"
                         : "collective works only because MPI lets a rank leave it early",
                   culprit->rank, culprit->awaited, sends ? "receive" : "enter", finding->cure);
    finding->check_rule = g_strdup("needs-buffering");
    finding->count = 1;
    g_ptr_array_add(found->merge->job->findings, finding);
    g_hash_table_insert(found->by_path, GUINT_TO_POINTER(culprit->path), finding);
    return finding;
}

/* Adds the step's rank to the finding itself, or to its related entry at the step's path. */
static void add_step(const hd_merge *merge, hd_finding *finding, const hd_circle_step *step)
{
    hd_finding *entry = finding;
    for (guint i = 0; entry->path != step->path && i < HD_FAULT_RELATED_MAX; i++) {
        if (i == finding->related->len)
            g_ptr_array_add(finding->related,
                            hd_merge_finding_at(merge, step->path, HD_FINDING_RELATED, NULL,
                                                "would wait here"));
        entry = finding->related->pdata[i];
    }
    if (entry->path == step->path)
        hd_rank_set_add(entry->ranks, step->rank);
}

static void on_circle(const hd_circle_step *steps, size_t count, void *context)
{
    const circles *found = context;
    hd_finding *finding = NULL;
    for (size_t i = 0; !finding && i < count; i++)
        if (steps[i].kind == steps->kind)
            finding = g_hash_table_lookup(found->by_path, GUINT_TO_POINTER(steps[i].path));
    if (!finding)
        finding = add_finding(found, steps);
    for (size_t i = 0; i < count; i++)
        add_step(found->merge, finding, &steps[i]);
}

static void end(void *state, hd_merge *merge)
{
    g_autoptr(hd_replay) replay = state;
    g_autoptr(GHashTable) by_path = g_hash_table_new(NULL, NULL);
    hd_replay_run(replay, on_circle, &(circles){merge, by_path});
}

const hd_part hd_part_buffering = {
    .begin = begin, .add = add, .end = end, .awaits = (const uint32_t[]){HD_KIND_MPI_ORDER, 0}};
