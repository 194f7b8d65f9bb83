/* Ranks with equal stacks as one group, in time linear in the frames added. A group has the
 * type of a related entry, with its note for the message. Its `count` says how many stacks were
 * added, since a rank may add several. */
#pragma once

#include "host/model/finding.h"
#include "host/model/rank_set.h"

typedef struct hd_stack_groups hd_stack_groups;

/* Ranks that wait in one MPI call differ inside it. So unless `whole` is set, a stack is cut at its
 * outermost MPI function, which gets its C name and no line. */
hd_stack_groups *hd_stack_groups_new(bool whole);
void hd_stack_groups_free(hd_stack_groups *groups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_stack_groups, hd_stack_groups_free)

/* Returns the group, and copies what it needs. Stacks whose notes differ stay apart; `note` may be
 * NULL. */
hd_finding *hd_stack_groups_add(hd_stack_groups *groups, int32_t rank, const hd_named_stack *stack,
                                const char *note);

/* The groups, the odd ones first: by fewest ranks, and then in the order of adding.
 * It belongs to `groups`. */
GPtrArray *hd_stack_groups_sorted(hd_stack_groups *groups);

/* A copy of `stack`, cut as above if it is in MPI. */
hd_named_stack *hd_stack_cut_at_mpi(const hd_named_stack *stack);

/* The C name of the MPI function that the stack is in, or NULL. It points into the stack. */
const char *hd_stack_mpi_function(const hd_named_stack *stack);
