/* The threads of one target on their way to a snapshot: captured, walked, then named. */
#pragma once

#include "host/attach/read/unwinder.h"
#include "host/model/process_snapshot.h"
#include "host/symbols/symbols.h"

typedef struct {
    hd_capture capture;
    GArray *frames;                /* hd_walked_frame */
    hd_python_stack *python_stack; /* NULL unless it fits those frames */
    bool complete;
    bool helper;
    bool has_interpreter; /* among those frames */
} hd_thread_walk;

typedef struct {
    hd_target *target;
    hd_unwinder *unwinder;
    GPtrArray *threads;       /* hd_thread_walk */
    hd_target_python *python; /* or NULL */
    char *python_problem;
} hd_thread_walks;

/* Takes over the target. */
hd_thread_walks *hd_thread_walks_new(hd_target *target);
void hd_thread_walks_free(hd_thread_walks *walks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_thread_walks, hd_thread_walks_free)

hd_thread_walk *hd_thread_walks_add(hd_thread_walks *walks, pid_t thread);

/* Walks the thread's latest capture, if it has one. */
void hd_thread_walks_unwind(hd_thread_walks *walks, hd_thread_walk *walk, bool is_main);

/* Adds the threads that were walked to `snapshot`. */
void hd_thread_walks_name(hd_thread_walks *walks, hd_symbols *symbols, hd_paths *paths,
                          bool with_helpers, hd_process_snapshot *snapshot);
