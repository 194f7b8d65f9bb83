/* Findings and stacks, as text and as JSON. */
#pragma once

#include "host/report/json.h"
#include "host/report/text/text.h"

/* The message, a line for the culprit and for each related stack, and for advice its cure:
 *     Deadlock on MPI_COMM_WORLD: rank 2 never entered collective 4.
 *       rank 2                                 exchange  halo.c:42
 *       ranks 0-1,3  waiting in MPI_Allreduce  residual  solve.c:118 */
void hd_print_finding_briefly(const hd_text *text, const hd_finding *finding);

/* The message and every stack in full. */
void hd_print_finding(const hd_text *text, const hd_finding *finding);

/* Those stacks alone. */
void hd_print_finding_stacks(const hd_text *text, const hd_finding *finding);

/* The frame that stands for a stack: the user's innermost, if it has one. NULL if it is empty. */
const hd_named_frame *hd_most_telling_frame(const hd_named_stack *stack);

typedef struct {
    const hd_named_frame *frame; /* NULL for the middle of a very deep stack */
    guint first, count;          /* the frames that the row stands for */
} hd_stack_row;

/* hd_stack_row, as hd_print_stack shows them. */
GArray *hd_fold_stack(const hd_named_stack *stack);

/* A line for each frame, innermost first. Repeats are counted, and a very deep stack keeps its
 * ends. */
void hd_print_stack(const hd_text *text, const hd_named_stack *stack);

/* One of a job's notices. */
void hd_print_notice(const hd_text *text, const char *notice);

json_t *hd_json_stack(const hd_named_stack *stack);
json_t *hd_json_findings(const GPtrArray *findings);
