#include "host/fault/whereabouts.h"

#include "core/base/classifier.h"
#include "host/query/start_up.h"

#define GROUPS_MAX 256
#define FRAME(stack, i) (&g_array_index(stack, hd_named_frame, i))

struct hd_whereabouts {
    const hd_paths *paths;
    hd_stack_groups *groups[2]; /* the foremost, and the rest */
    GHashTable *stacks;         /* by path */
};

/* For a marker that the agents put at the end of a path, or NULL. */
static const char *wait_words(hd_marker marker)
{
    return marker == HD_MARKER_LOCK_WAIT ? "waiting for a lock"
           : marker == HD_MARKER_IDLE    ? "waiting for other threads"
                                         : NULL;
}

/* A runtime's frames are left out, so there the marker is all that tells of the wait. */
static hd_id without_needless_marker(const hd_paths *paths, hd_id path)
{
    hd_marker marker = hd_path_function(paths, path)->marker;
    hd_id caller = hd_paths_path(paths, path)->parent;
    bool is_needless =
        marker == HD_MARKER_OWN ||
        (wait_words(marker) && hd_path_function(paths, caller)->kind == HD_FRAME_THREAD_CALL);
    return caller && is_needless ? caller : path;
}

hd_named_stack *hd_snapshot_stack(const hd_paths *paths, hd_id path)
{
    path = without_needless_marker(paths, path);
    hd_named_stack *stack = hd_paths_stack(paths, path);
    guint kept = MIN(stack->len, 1);
    for (guint depth = 1; path; path = hd_paths_path(paths, path)->parent, depth++)
        kept = hd_function_may_start_up(hd_path_function(paths, path)) ? kept : depth;
    return g_array_set_size(stack, kept);
}

const hd_thread_snapshot *hd_snapshot_leader(const hd_process_snapshot *snapshot)
{
    for (guint i = 0; i < snapshot->threads->len; i++) {
        if (hd_doing_is_mpi(hd_snapshot_thread_at(snapshot, i)->wait.doing))
            return hd_snapshot_thread_at(snapshot, i);
    }
    return snapshot->threads->len ? hd_snapshot_thread_at(snapshot, 0) : NULL;
}

hd_whereabouts *hd_whereabouts_new(const hd_paths *paths)
{
    hd_whereabouts *places = g_new(hd_whereabouts, 1);
    *places =
        (hd_whereabouts){paths,
                         {hd_stack_groups_new(false), hd_stack_groups_new(false)},
                         g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    return places;
}

static char *note_for(const hd_named_stack *stack, bool fresh)
{
    if (stack->len == 0)
        return g_strdup("never seen");
    const char *call = hd_stack_mpi_function(stack);
    if (!call && hd_is_users_file(FRAME(stack, 0)->file))
        return g_strdup(fresh ? "running" : "last seen running");
    const char *wait = call ? NULL : wait_words(FRAME(stack, 0)->marker);
    if (wait)
        return g_strconcat(fresh ? "" : "last seen ", wait, NULL);
    return g_strconcat(fresh ? "in " : "last seen in ", call ? call : FRAME(stack, 0)->function,
                       NULL);
}

hd_finding *hd_whereabouts_add(hd_whereabouts *places, int32_t rank,
                               const hd_thread_snapshot *thread, const char *note, bool foremost)
{
    hd_id path = thread ? thread->path : 0;
    hd_named_stack *stack = g_hash_table_lookup(places->stacks, GUINT_TO_POINTER(path));
    if (!stack) {
        stack = hd_snapshot_stack(places->paths, path);
        g_hash_table_insert(places->stacks, GUINT_TO_POINTER(path), stack);
    }
    g_autofree char *made = note ? NULL : note_for(stack, thread && thread->fresh);
    return hd_stack_groups_add(places->groups[!foremost], rank, stack, note ? note : made);
}

void hd_whereabouts_add_snapshot(hd_whereabouts *places, const hd_process_snapshot *snapshot)
{
    const hd_thread_snapshot *leader = hd_snapshot_leader(snapshot);
    for (guint i = 0; i < snapshot->threads->len; i++) {
        const hd_thread_snapshot *thread = hd_snapshot_thread_at(snapshot, i);
        hd_whereabouts_add(places, snapshot->rank, thread, NULL, thread == leader);
    }
}

static void append_groups(hd_stack_groups *groups, hd_finding *finding)
{
    gsize count;
    g_autofree hd_finding **sorted =
        (hd_finding **)g_ptr_array_steal(hd_stack_groups_sorted(groups), &count);
    g_autoptr(hd_rank_set) rest = hd_rank_set_new();
    for (gsize i = 0; i < count; i++) {
        /* The oddest groups stay, and so do the largest. */
        if (i < GROUPS_MAX / 2 || count - i <= GROUPS_MAX / 2) {
            g_ptr_array_add(finding->related, sorted[i]);
            continue;
        }
        hd_rank_set_add_all(rest, sorted[i]->ranks);
        hd_finding_free(sorted[i]);
    }
    if (rest->len)
        g_ptr_array_add(finding->related,
                        hd_finding_new(HD_FINDING_RELATED, rest, "in other places", NULL));
}

void hd_whereabouts_finish(hd_whereabouts *places, hd_finding *finding)
{
    for (size_t i = 0; i < G_N_ELEMENTS(places->groups); i++) {
        append_groups(places->groups[i], finding);
        hd_stack_groups_free(places->groups[i]);
    }
    g_hash_table_unref(places->stacks);
    g_free(places);
}
