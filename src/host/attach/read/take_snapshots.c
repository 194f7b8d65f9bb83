#include "host/attach/read/take_snapshots.h"

#include "host/attach/read/frame_names.h"
#include "host/attach/read/process.h"
#include "host/attach/read/refusal.h"
#include "host/attach/read/thread_walks.h"

#include <errno.h>

/* Each open process takes a descriptor and the mappings of its modules. */
#define BATCH_SIZE 128
#define RETAKES_MAX 4
#define FIRST_RETAKE_AFTER_US 1000

static bool is_named_heddle(pid_t thread)
{
    g_autofree char *name = hd_process_file(thread, "comm");
    return g_strcmp0(name, "heddle\n") == 0;
}

/* Reads the threads that wait, and adds the captures of the others to `to_stop`. */
static hd_thread_walks *read_in_place(hd_process_snapshot *snapshot, bool with_helpers,
                                      GPtrArray *to_stop)
{
    g_autoptr(GError) error = NULL;
    hd_target *target = hd_target_open(snapshot->pid, &error);
    if (!target) {
        snapshot->problem = g_strdup(error->message);
        return NULL;
    }
    hd_thread_walks *walks = hd_thread_walks_new(target);
    g_autoptr(GArray) threads = hd_process_threads(snapshot->pid);
    for (guint i = 0; i < threads->len; i++) {
        pid_t thread = g_array_index(threads, pid_t, i);
        hd_thread_walk *walk = hd_thread_walks_add(walks, thread);
        walk->helper = thread != snapshot->pid && is_named_heddle(thread);
        hd_capture_waiting(&walk->capture);
        hd_thread_walks_unwind(walks, walk, thread == snapshot->pid);
        /* Code with frame pointers cannot be walked without all the registers. */
        if (!walk->complete && !walk->capture.must_not_stop && (with_helpers || !walk->helper))
            g_ptr_array_add(to_stop, &walk->capture);
    }
    return walks;
}

/* A thread in a tick is on a signal stack. Its own stack was not copied, and changes as soon as the
 * tick is over, so its capture is added to `to_retake`. */
static void unwind_stopped(hd_thread_walks *walks, hd_process_snapshot *snapshot,
                           GPtrArray *to_retake)
{
    bool any = false;
    for (guint i = 0; i < walks->threads->len; i++) {
        hd_thread_walk *walk = g_ptr_array_index(walks->threads, i);
        hd_capture *capture = &walk->capture;
        bool was_taken = capture->taken;
        hd_thread_walks_unwind(walks, walk, capture->thread == snapshot->pid);
        if (was_taken && hd_frames_are_in_a_tick(walks->target, walk->frames)) {
            capture->registers = (hd_thread_registers){0};
            g_ptr_array_add(to_retake, capture);
        }
        any |= walk->frames->len > 0;
        /* A thread may end at any time; only the end of them all is worth a word. */
        char state = capture->refusal ? hd_process_state(capture->thread) : 0;
        if (state && state != 'Z' && state != 'X' && capture->refusal != ESRCH &&
            !snapshot->problem)
            snapshot->problem = hd_explain_unstoppable(capture->thread, capture->refusal);
    }
    if (!any && !snapshot->problem)
        snapshot->problem = g_strdup("it has ended.");
}

static void take_batch(hd_symbols *symbols, hd_paths *paths, hd_process_snapshot **snapshots,
                       size_t count, bool with_helpers)
{
    hd_thread_walks *walks[BATCH_SIZE];
    g_autoptr(GPtrArray) to_stop = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        walks[i] = read_in_place(snapshots[i], with_helpers, to_stop);
    /* All are walked before any is named, since a walk may read on in the running process. */
    for (int retakes = 0;; retakes++) {
        hd_capture_by_stopping(to_stop);
        g_ptr_array_set_size(to_stop, 0);
        for (size_t i = 0; i < count; i++) {
            if (walks[i])
                unwind_stopped(walks[i], snapshots[i], to_stop);
        }
        if (to_stop->len == 0 || retakes == RETAKES_MAX)
            break;
        g_usleep((gulong)FIRST_RETAKE_AFTER_US << retakes);
    }
    for (size_t i = 0; i < count; i++) {
        if (walks[i])
            hd_thread_walks_name(walks[i], symbols, paths, with_helpers, snapshots[i]);
        hd_thread_walks_free(walks[i]);
    }
}

void hd_take_snapshots(hd_symbols *symbols, hd_paths *paths, bool with_helpers,
                       const GPtrArray *snapshots)
{
    for (guint first = 0; first < snapshots->len; first += BATCH_SIZE)
        take_batch(symbols, paths, (hd_process_snapshot **)snapshots->pdata + first,
                   MIN(snapshots->len - first, BATCH_SIZE), with_helpers);
}
