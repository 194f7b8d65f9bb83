/* The comparison of runs, and the words for it that the text, the JSON and the page share. */
#pragma once

#include "host/query/changes.h"
#include "host/report/diff/finding_changes.h"

typedef enum {
    HD_SCALING_STRONG, /* the same problem: the sum over ranks should stay the same */
    HD_SCALING_WEAK,   /* the same work for each rank: the time of a rank should stay the same */
    HD_SCALING_NONE,
    HD_SCALING_PERIODS, /* two periods: each path's share of the time should stay the same */
} hd_scaling;

typedef struct {
    const GPtrArray *runs;      /* hd_report; two, or more of rising size */
    const hd_report *old, *new; /* the first and the last of them */
    hd_scaling scaling;
    hd_alignment *alignment;
    GArray *changes;  /* hd_change */
    GArray *findings; /* hd_finding_change; NULL for periods, since findings are of whole runs */
    double least;     /* People are not shown a change up to this size. */
} hd_diff;

/* The runs must outlive it. NULL on failure. */
hd_diff *hd_diff_new(const GPtrArray *runs, hd_scaling scaling, GError **error);
void hd_diff_free(hd_diff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_diff, hd_diff_free)

static inline bool hd_scaling_has_ideal(hd_scaling scaling)
{
    return scaling == HD_SCALING_STRONG || scaling == HD_SCALING_WEAK;
}

/* Whether the runs are single launches with different numbers of ranks. */
bool hd_diff_has_sizes(const hd_diff *diff);

/* The wall-clock time of `run`, had it scaled perfectly from the first. */
double hd_diff_ideal_ns(const hd_diff *diff, const hd_report *run);

/* A run that failed may have ended early, so its time is no measure. */
bool hd_diff_has_efficiency(const hd_diff *diff, const hd_report *run);

uint64_t hd_period_end_ns(const hd_report *report);

/* How many of the changes are large enough to show. */
guint hd_diff_shown_changes(const hd_diff *diff);

/* The names of the path's innermost functions, root first, and ending with NULL. */
GPtrArray *hd_diff_path_names(const hd_diff *diff, hd_id path);

/* "+1.20 s" */
hd_figure hd_diff_signed(const hd_diff *diff, double excess);

/* Each of the following is to be freed. */
char *hd_diff_headline(const hd_diff *diff);

/* Names the function that explains most. NULL if no change stands out from the noise. */
char *hd_diff_lead(const hd_diff *diff);

/* "old.heddle: 5.10 s on 2 ranks, 10.2 s of thread time" */
char *hd_diff_run_words(const hd_report *run);

/* What the figures of the changes are. */
char *hd_diff_caption(const hd_diff *diff);

/* "within noise", "new", "mostly in dgemm" and so on, or "". */
char *hd_diff_note(const hd_diff *diff, const hd_change *change);

/* "Went", or "Only in the old run; the new one was not checked for it". */
char *hd_finding_change_label(const hd_finding_change *change);

/* The first line of its message, and its place unless that line names it. */
char *hd_finding_change_words(const hd_finding_change *change);
