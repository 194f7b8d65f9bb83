#include "host/attach/read/thread_walks.h"

#include "host/attach/read/frame_names.h"

static void free_walk(void *data)
{
    hd_thread_walk *walk = data;
    hd_capture_clear(&walk->capture);
    g_array_unref(walk->frames);
    hd_python_stack_free(walk->python_stack);
    g_free(walk);
}

hd_thread_walks *hd_thread_walks_new(hd_target *target)
{
    hd_thread_walks *walks = g_new(hd_thread_walks, 1);
    *walks = (hd_thread_walks){.target = target,
                               .unwinder = hd_unwinder_new(target),
                               .threads = g_ptr_array_new_with_free_func(free_walk)};
    walks->python = hd_target_python_new(target, &walks->python_problem);
    return walks;
}

void hd_thread_walks_free(hd_thread_walks *walks)
{
    if (!walks)
        return;
    g_ptr_array_unref(walks->threads);
    hd_unwinder_free(walks->unwinder);
    hd_target_python_free(walks->python);
    g_free(walks->python_problem);
    hd_target_free(walks->target);
    g_free(walks);
}

hd_thread_walk *hd_thread_walks_add(hd_thread_walks *walks, pid_t thread)
{
    hd_thread_walk *walk = g_new(hd_thread_walk, 1);
    *walk = (hd_thread_walk){
        .capture = {.target = walks->target, .thread = thread, .python = walks->python},
        .frames = g_array_new(FALSE, FALSE, sizeof(hd_walked_frame))};
    g_ptr_array_add(walks->threads, walk);
    return walk;
}

/* Gives each Python frame the CFA of the native frame that runs it. False if they do not fit. */
static bool place_python(const hd_python *python, const hd_thread_walk *walk,
                         hd_python_stack *stack)
{
    const hd_walked_frame *walked = (const hd_walked_frame *)walk->frames->data;
    guint depth = walk->frames->len;
    g_autofree hd_stack_frame *frames = g_new(hd_stack_frame, depth);
    for (guint i = 0; i < depth; i++) {
        frames[depth - 1 - i] = (hd_stack_frame){.address = hd_walked_address(&walked[i]),
                                                 .cfa = hd_walked_cfa(walk->frames, i)};
    }
    hd_walk native = {.frames = frames, .depth = depth, .rooted = walk->complete};
    return hd_python_place(python, &native, walked->sp, (hd_python_frame *)stack->frames->data,
                           stack->frames->len);
}

void hd_thread_walks_unwind(hd_thread_walks *walks, hd_thread_walk *walk, bool is_main)
{
    if (!walk->capture.taken)
        return;
    walk->complete = hd_unwinder_walk(walks->unwinder, &walk->capture, walk->frames);
    walk->helper |=
        !is_main && walk->complete && hd_frames_are_a_helpers(walks->target, walk->frames);
    walk->has_interpreter = false;
    for (guint i = 0; walks->python && i < walk->frames->len; i++)
        walk->has_interpreter |=
            hd_python_owns(hd_target_python_facts(walks->python),
                           hd_walked_address(&g_array_index(walk->frames, hd_walked_frame, i)));
    hd_python_stack *stack = walk->capture.python_stack;
    g_clear_pointer(&walk->python_stack, hd_python_stack_free);
    if (stack && walk->has_interpreter && (is_main || !stack->is_of_first_thread) &&
        place_python(hd_target_python_facts(walks->python), walk, stack))
        walk->python_stack = g_steal_pointer(&walk->capture.python_stack);
    hd_capture_clear(&walk->capture);
}

void hd_thread_walks_name(hd_thread_walks *walks, hd_symbols *symbols, hd_paths *paths,
                          bool with_helpers, hd_process_snapshot *snapshot)
{
    if (!snapshot->problem)
        snapshot->problem = g_strdup(walks->python_problem);
    for (guint i = 0; i < walks->threads->len; i++) {
        const hd_thread_walk *walk = g_ptr_array_index(walks->threads, i);
        snapshot->stopped_ns = MAX(snapshot->stopped_ns, walk->capture.stopped_ns);
        if (walk->frames->len == 0 || (walk->helper && !with_helpers))
            continue;
        hd_thread_snapshot thread = {.number = i,
                                     .tid = walk->capture.thread,
                                     .path = hd_name_frames(symbols, paths, walks->target,
                                                            walk->frames, walk->python_stack,
                                                            walk->complete, &snapshot->problem),
                                     .fresh = true,
                                     .is_blocked = walk->capture.waiting};
        g_array_append_val(snapshot->threads, thread);
    }
}
