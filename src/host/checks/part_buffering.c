/* Finds the calls of a job that ended only because MPI buffered their data. */
#include "core/format/checks.h"
#include "host/checks/check_findings.h"
#include "host/checks/unbuffered.h"
#include "host/fault/whereabouts.h"

typedef struct {
    hd_circle_step step;
    hd_rank_set *ranks;
} place;

/* For each culprit's path, an array of places: the culprit's, then the others of its circles. */
typedef struct {
    GPtrArray *in_order;
    GHashTable *by_path;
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

static void clear_place(gpointer data)
{
    g_array_unref(((place *)data)->ranks);
}

static void add_step(GArray *places, const hd_circle_step *step)
{
    guint index = 0;
    while (index < places->len && g_array_index(places, place, index).step.path != step->path)
        index++;
    if (index > HD_FAULT_RELATED_MAX)
        return;
    if (index == places->len)
        g_array_append_vals(places, &(place){*step, hd_rank_set_new()}, 1);
    hd_rank_set_add(g_array_index(places, place, index).ranks, step->rank);
}

static void on_circle(const hd_circle_step *steps, size_t count, void *context)
{
    circles *found = context;
    GArray *places = NULL;
    for (size_t i = 0; !places && i < count; i++)
        if (steps[i].kind == steps->kind)
            places = g_hash_table_lookup(found->by_path, GUINT_TO_POINTER(steps[i].path));
    if (!places) {
        places = g_array_new(FALSE, FALSE, sizeof(place));
        g_array_set_clear_func(places, clear_place);
        g_ptr_array_add(found->in_order, places);
        g_hash_table_insert(found->by_path, GUINT_TO_POINTER(steps->path), places);
    }
    for (size_t i = 0; i < count; i++)
        add_step(places, &steps[i]);
}

static hd_finding *entry_at(const hd_merge *merge, const place *at, hd_finding_kind kind,
                            const char *message)
{
    return hd_finding_new(kind, at->ranks, message,
                          at->step.path ? hd_snapshot_stack(merge->job->paths, at->step.path)
                                        : NULL);
}

static void add_finding(hd_merge *merge, const GArray *places)
{
    const place *culprit = &g_array_index(places, place, 0);
    bool sends = culprit->step.kind == HD_ORDER_SEND;
    hd_finding *finding = entry_at(merge, culprit, HD_FINDING_MPI_MISMATCH, NULL);
    finding->cure =
        g_strdup(sends ? "Post the receive first with MPI_Irecv, or use MPI_Sendrecv or MPI_Isend."
                       : "Give these calls the same order in all ranks.");
    hd_finding_say(finding, "This %s: else rank %d would wait for ever for rank %d to %s.\n%s",
                   sends ? "send works only because MPI buffers it"
                         : "collective works only because MPI lets a rank leave it early",
                   culprit->step.rank, culprit->step.awaited, sends ? "receive" : "enter",
                   finding->cure);
    finding->check_rule = g_strdup("needs-buffering");
    finding->count = 1;
    for (guint i = 1; i < places->len; i++)
        g_ptr_array_add(finding->related, entry_at(merge, &g_array_index(places, place, i),
                                                   HD_FINDING_RELATED, "would wait here"));
    finding->path = culprit->step.path;
    g_ptr_array_add(merge->job->findings, finding);
}

static void end(void *state, hd_merge *merge)
{
    g_autoptr(hd_replay) replay = state;
    g_autoptr(GPtrArray) in_order = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) by_path = g_hash_table_new(NULL, NULL);
    hd_replay_run(replay, on_circle, &(circles){in_order, by_path});
    for (guint i = 0; i < in_order->len; i++)
        add_finding(merge, g_ptr_array_index(in_order, i));
}

const hd_part hd_part_buffering = {
    .begin = begin, .add = add, .end = end, .awaits = (const uint32_t[]){HD_KIND_MPI_ORDER, 0}};
