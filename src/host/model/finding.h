/* A finding: a fault or a piece of advice, with the ranks and the stack at fault.
 * It holds plain names, so that it means the same in a recording and for a live job. */
#pragma once

#include "host/model/finding_kinds.h"
#include "host/model/frames.h"
#include "host/model/rank_set.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A wait of one thread for another of the same process, by their numbers. */
typedef struct {
    bool exists;
    uint32_t waiter, awaited;
} hd_thread_wait;

/* An environment variable to set. */
typedef struct {
    char *name, *value;
} hd_setting;

typedef struct hd_finding {
    hd_finding_kind kind;
    hd_rank_set *ranks;
    char *message; /* It is for people alone. Its first line is a headline. */
    hd_named_stack *stack;
    uint32_t path; /* in the merge: the job's path for `stack`, of a check's fault */
    /* NULL unless these ranks were seen to wait, and empty if it is not known for whom. */
    hd_rank_set *waits_for;
    hd_thread_wait thread_wait;

    /* A related entry has none of the following. */
    hd_cause cause;
    char *cure;            /* NULL for the usual one */
    GArray *settings;      /* hd_setting: the cure, where it is a setting */
    double saving_seconds; /* the most that following a piece of advice could save; else 0 */
    char *check_rule;      /* which fault of its kind; NULL unless a check found it */
    /* Of a check's fault, summed over its repeats and ranks. A kill has bytes if `stack` is the
     * path that grew by them. */
    uint64_t count, bytes;
    uint32_t step;      /* whose ranks these are; 0 unless the job has several */
    GPtrArray *related; /* hd_finding: the other stacks that explain it */
    /* In a deadlock or hang: the wait of the one thread that `stack` was taken from, or NULL. */
    struct hd_finding *culprit;
} hd_finding;

/* The label of a crash's related entry whose "stack" lists calls, the latest first. */
#define HD_LATEST_CALLS "latest MPI calls"

/* Copies `ranks` and `message`, and takes over `stack`. NULL stands for an empty one of each. */
hd_finding *hd_finding_new(hd_finding_kind kind, const hd_rank_set *ranks, const char *message,
                           hd_named_stack *stack);
hd_finding *hd_finding_of_rank(hd_finding_kind kind, int32_t rank, const char *message,
                               hd_named_stack *stack);
void hd_finding_free(hd_finding *finding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_finding, hd_finding_free)

/* Replaces the message. */
void hd_finding_say(hd_finding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Takes over `stack`. The old one, with the ranks, becomes the first related entry. */
void hd_finding_move(hd_finding *finding, hd_named_stack *stack, const char *words_for_old);

void hd_finding_add_setting(hd_finding *finding, const char *name, const char *value);

/* NULL if heddle knows of none. */
const char *hd_finding_cure(const hd_finding *finding);

/* Advice, as opposed to a fault. */
bool hd_finding_is_advice(const hd_finding *finding);

/* An empty array that owns its findings. */
GPtrArray *hd_findings_new(void);

/* The gravest first, and advice by its saving. Equals keep their order. */
void hd_findings_sort(GPtrArray *findings);

guint hd_findings_count_of_checks(const GPtrArray *findings);
