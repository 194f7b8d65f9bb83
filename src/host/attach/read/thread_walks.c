#include "host/attach/read/thread_walks.h"

#include "host/attach/read/frame_names.h"

static void free_walk(void *data)
{
    hd_thread_walk *walk = data;
    hd_capture_clear(&walk->capture);
    g_array_unref(walk->frames);
    g_free(walk);
}

hd_thread_walks *hd_thread_walks_new(hd_target *target)
{
    hd_thread_walks *walks = g_new(hd_thread_walks, 1);
    *walks = (hd_thread_walks){target, hd_unwinder_new(target),
                               g_ptr_array_new_with_free_func(free_walk)};
    return walks;
}

void hd_thread_walks_free(hd_thread_walks *walks)
{
    if (!walks)
        return;
    g_ptr_array_unref(walks->threads);
    hd_unwinder_free(walks->unwinder);
    hd_target_free(walks->target);
    g_free(walks);
}

hd_thread_walk *hd_thread_walks_add(hd_thread_walks *walks, pid_t thread)
{
    hd_thread_walk *walk = g_new(hd_thread_walk, 1);
    *walk = (hd_thread_walk){.capture = {.target = walks->target, .thread = thread},
                             .frames = g_array_new(FALSE, FALSE, sizeof(hd_walked_frame))};
    g_ptr_array_add(walks->threads, walk);
    return walk;
}

void hd_thread_walks_unwind(hd_thread_walks *walks, hd_thread_walk *walk, bool is_main)
{
    if (!walk->capture.taken)
        return;
    walk->complete = hd_unwinder_walk(walks->unwinder, &walk->capture, walk->frames);
    walk->helper |=
        !is_main && walk->complete && hd_frames_are_a_helpers(walks->target, walk->frames);
    hd_capture_clear(&walk->capture);
}

void hd_thread_walks_name(hd_thread_walks *walks, hd_symbols *symbols, hd_paths *paths,
                          bool with_helpers, hd_process_snapshot *snapshot)
{
    for (guint i = 0; i < walks->threads->len; i++) {
        const hd_thread_walk *walk = g_ptr_array_index(walks->threads, i);
        snapshot->stopped_ns = MAX(snapshot->stopped_ns, walk->capture.stopped_ns);
        if (walk->frames->len == 0 || (walk->helper && !with_helpers))
            continue;
        hd_thread_snapshot thread = {.number = i,
                                     .tid = walk->capture.thread,
                                     .path =
                                         hd_name_frames(symbols, paths, walks->target, walk->frames,
                                                        walk->complete, &snapshot->problem),
                                     .fresh = true,
                                     .is_blocked = walk->capture.waiting};
        g_array_append_val(snapshot->threads, thread);
    }
}
