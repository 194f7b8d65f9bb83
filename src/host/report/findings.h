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

/* A line for each frame, innermost first. Repeats are counted, and a very deep stack keeps its
 * ends. */
void hd_print_stack(const hd_text *text, const hd_named_stack *stack);

/* One of a job's notices. */
void hd_print_notice(const hd_text *text, const char *notice);

json_t *hd_json_stack(const hd_named_stack *stack);
json_t *hd_json_findings(const GPtrArray *findings);
