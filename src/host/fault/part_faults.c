/* Findings on how the job ended: the hang watch's verdict, a crash, a kill or an interruption. */
#include "core/format/memory.h"
#include "core/job/run_folder.h"
#include "core/job/snapshot_request.h"
#include "host/fault/deaths.h"
#include "host/fault/read_snapshots.h"
#include "host/fault/script_ends.h"
#include "host/fault/verdict_note.h"
#include "host/merge/part.h"

/* Returns the finding if it is about `launch`. `epoch_ns` is 0 if there is no verdict at all. */
static hd_finding *read_verdict(hd_merge *merge, hd_launch_tag launch, uint64_t *epoch_ns)
{
    hd_verdict_scope scope = {0};
    g_autoptr(hd_finding) finding =
        merge->failure ? NULL : hd_verdict_note_read(merge->folder, &scope, &merge->failure);
    *epoch_ns = scope.epoch_ns;
    return launch == HD_ALL_LAUNCHES || launch == scope.launch ? g_steal_pointer(&finding) : NULL;
}

static hd_held read_killed(hd_merge *merge)
{
    gsize size = 0;
    g_autofree hd_held *killed = (hd_held *)hd_merge_read_file(merge, HD_FILE_KILLED, &size);
    return killed && size == sizeof *killed ? *killed : (hd_held){0};
}

/* A signal that ended one process is not the end of a job in which another may be running. */
static bool may_go_on(const hd_merge *merge, const GPtrArray *snapshots)
{
    for (guint i = 0; merge->state == HD_JOB_UNKNOWN && i < snapshots->len; i++) {
        if (hd_snapshot_is_alive(g_ptr_array_index(snapshots, i)))
            return true;
    }
    return merge->state == HD_JOB_RUNNING;
}

static void *begin(G_GNUC_UNUSED hd_merge *merge)
{
    return hd_process_snapshots_new();
}

static void read_snapshot(GPtrArray *snapshots, hd_merge *merge, const hd_merged_process *merged,
                          hd_segment_image *image)
{
    hd_process_snapshot *snapshot =
        hd_process_snapshot_read(snapshots, image, merge->naming, merge->job->paths);
    snapshot->rank += merged->first_rank;
    if (merged->first_rank)
        snapshot->ranks = merge->job->ranks;
}

static bool may_show_stacks(hd_segment_image *image)
{
    hd_records table = hd_segment_image_table(image, HD_KIND_EXIT_RECORD, HD_OWNER_PROCESS,
                                              sizeof(hd_exit_record));
    const hd_exit_record *exit_record = table.records;
    hd_records script_end = hd_segment_image_table(image, HD_KIND_SCRIPT_END, HD_OWNER_PROCESS,
                                                   sizeof(hd_script_end_record));
    hd_records shortage = hd_segment_image_table(image, HD_KIND_SHORTAGE, HD_OWNER_PROCESS,
                                                 sizeof(hd_shortage_record));
    return hd_segment_image_header(image)->ending == HD_ENDING_UNSEEN || script_end.count ||
           shortage.count ||
           (table.count && (exit_record->crash.kind || exit_record->snapshot_epoch_ns));
}

/* Only the leader can name a stack, so a helper sends it the few tables that a snapshot is made of.
 */
static void add(void *snapshots, hd_merge *merge, hd_merged_process *merged)
{
    static const uint32_t exit_record[] = {HD_KIND_EXIT_RECORD, HD_KIND_KILLS, HD_KIND_PULSE, 0};
    static const uint32_t stacks[] = {HD_KIND_EXIT_RECORD,
                                      HD_KIND_STACK,
                                      HD_KIND_RECENT,
                                      HD_KIND_THREAD,
                                      HD_KIND_WAIT,
                                      HD_KIND_NODE,
                                      HD_KIND_MODULE,
                                      HD_KIND_TEXT,
                                      HD_KIND_MEMORY,
                                      HD_KIND_MEMORY_SERIES,
                                      HD_KIND_MEMORY_LIMIT,
                                      HD_KIND_SCRIPT_END,
                                      HD_KIND_KILLS,
                                      HD_KIND_PULSE,
                                      HD_KIND_OVERFLOW,
                                      HD_KIND_SHORTAGE,
                                      0};
    if (merge->writer)
        read_snapshot(snapshots, merge, merged, merged->image);
    else
        hd_segment_image_excerpt(
            merged->image, may_show_stacks(merged->image) ? stacks : exit_record, merged->note);
}

static void collect(void *snapshots, hd_merge *merge, const hd_merged_process *merged,
                    hd_buffer *note)
{
    g_autoptr(hd_segment_image) excerpt =
        merged->image ? NULL : hd_segment_image_copy((const hd_segment_header *)note->next);
    if (excerpt)
        hd_naming_use(merge->naming, excerpt);
    read_snapshot(snapshots, merge, merged, excerpt ? excerpt : merged->image);
}

static void discard(void *snapshots)
{
    g_ptr_array_unref(snapshots);
}

static void end(void *state, hd_merge *merge)
{
    g_autoptr(GPtrArray) snapshots = state;
    hd_process_snapshots_read_witnesses(snapshots, merge->folder);
    uint64_t verdict_ns;
    hd_finding *verdict = read_verdict(merge, merge->launch, &verdict_ns);
    /* The verdict on one step ends all that are running, which is no fault of theirs. */
    bool was_ended =
        verdict || (verdict_ns && verdict_ns < merge->job->start_epoch_ns + merge->job->wall_ns);
    hd_deaths deaths = {merge->job->paths, snapshots, merge->job->exit_status, read_killed(merge)};
    bool has_ended = merge->job->exit_status != HD_EXIT_UNKNOWN || !may_go_on(merge, snapshots);
    bool is_scripts = hd_adopt_script_end(&deaths, verdict);
    hd_finding *death = verdict                   ? hd_explain_death_before_stall(&deaths, verdict)
                        : was_ended || !has_ended ? hd_explain_crash(&deaths)
                                                  : hd_explain_death(&deaths);
    if (verdict && death && is_scripts)
        hd_make_consequence(death, g_steal_pointer(&verdict));
    if (verdict)
        g_ptr_array_insert(merge->job->findings, 0, verdict);
    if (death)
        g_ptr_array_insert(merge->job->findings, 0, death);
}

/* A program between the launches may have deadlocked, and is of no step. */
static void finish(hd_merge *merge)
{
    const hd_job *job = merge->job;
    uint64_t verdict_ns;
    hd_finding *verdict = job->steps->len ? read_verdict(merge, HD_NO_LAUNCH, &verdict_ns) : NULL;
    if (verdict)
        g_ptr_array_insert(job->findings, 0, verdict);
}

const hd_part hd_part_faults = {.begin = begin,
                                .add = add,
                                .end = end,
                                .finish = finish,
                                .sharing =
                                    &(const hd_sharing){.collect = collect, .discard = discard}};
