/* Which functions ran when: the thread time of the costliest ones in each of several periods.
 * Library code counts for the user's function that called it, and an MPI call for itself. */
#pragma once

#include "host/query/call_tree.h"

typedef struct {
    GArray *sites; /* hd_id: the costliest line of each function that has a row */
    guint columns;
    uint64_t from_ns, to_ns;
    double *ns; /* row by row, with one more row for all other functions */
} hd_function_timeline;

hd_function_timeline *hd_function_timeline_read(hd_recording *recording, const hd_filter *filter,
                                                guint most_rows, guint columns, GError **error);
void hd_function_timeline_free(hd_function_timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_function_timeline, hd_function_timeline_free)

/* The two steps of that, for whoever draws several timelines of the same functions. The first fills
 * `sites`, and returns the row of each path, to be freed. */
guint *hd_function_rows(const hd_paths *paths, const hd_costs *costs, const hd_filter *filter,
                        guint most_rows, GArray *sites);
void hd_function_timeline_add(hd_function_timeline *timeline, const guint *row_of_path,
                              const hd_filter *filter, const hd_thread_profile *thread);

/* A row's part of the time in a column. */
double hd_function_timeline_share(const hd_function_timeline *timeline, guint row, guint column);
