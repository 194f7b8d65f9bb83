/* Groups of equal stacks, as text and as JSON. */
#pragma once

#include "host/fault/stack_groups.h"
#include "host/report/findings.h"

/* A line for each group, with its innermost call and the program's own line:
 *     rank 2       MPI_Recv       exchange  halo.c:42
 *     ranks 0-1,3  MPI_Allreduce  residual  solve.c:118
 * Past `limit` groups, the rest are counted. */
void hd_print_stack_groups_briefly(const hd_text *text, hd_stack_groups *groups, guint limit);

/* Each group's ranks, and its stack without the C library's start-up frames. */
void hd_print_stack_groups(const hd_text *text, hd_stack_groups *groups);

/* [{"ranks", "threads", "motion", "stack"}], where the motion is the group's note. */
json_t *hd_json_stack_groups(hd_stack_groups *groups);
