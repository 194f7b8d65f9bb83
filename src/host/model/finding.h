/* A finding: a fault or a piece of advice, with the ranks and the stack at fault.
 * It holds plain names, so that it means the same in a recording and for a live job. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char *function;
    char *file;    /* NULL when unknown */
    uint32_t line; /* 0 when unknown */
} hd_named_frame;

/* hd_named_frame, innermost first. It owns the names. Free with g_array_unref. */
typedef GArray hd_named_stack;

hd_named_stack *hd_named_stack_new(void);
void hd_named_stack_append(hd_named_stack *stack, const char *function, const char *file,
                           uint32_t line);
bool hd_named_stacks_are_equal(const hd_named_stack *one, const hd_named_stack *other);

typedef struct {
    char *kind; /* NULL in a related entry */
    char *ranks;
    char *message;
    double saving_seconds; /* the most that following a piece of advice could save; else 0 */
    char *rule;            /* which fault of its kind; NULL unless a check found it */
    uint64_t count, bytes; /* of a check's fault, summed over its repeats and ranks */
    uint32_t path;         /* in the merge: the job's path for `stack`, of a check's fault */
    uint32_t step;         /* whose ranks these are; 0 unless the job has several */
    hd_named_stack *stack;
    GPtrArray *related; /* hd_finding: the other stacks that explain it */
} hd_finding;

/* Copies the texts and takes over `stack`, which may be NULL for an empty one. */
hd_finding *hd_finding_new(const char *kind, const char *ranks, const char *message,
                           hd_named_stack *stack);
void hd_finding_free(hd_finding *finding);

/* An empty array that owns its findings. */
GPtrArray *hd_findings_new(void);

guint hd_findings_count_of_checks(const GPtrArray *findings);
