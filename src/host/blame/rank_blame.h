/* Charges the time that ranks waited for each other to what the late ones did more of, as idle_ns.
 * Time and memory are linear in the ranks. */
#pragma once

#include "host/blame/path_roles.h"
#include "host/blame/rank_waits.h"
#include "host/model/job.h"
#include "host/util/buffer.h"

typedef struct hd_rank_blame hd_rank_blame;

hd_rank_blame *hd_rank_blame_new(hd_path_roles *roles, int32_t ranks);
void hd_rank_blame_free(hd_rank_blame *blame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_rank_blame, hd_rank_blame_free)

hd_activities *hd_rank_blame_activities(hd_rank_blame *blame);

/* Every process is surveyed before the first is judged. */
void hd_rank_blame_survey(hd_rank_blame *blame, const hd_rank_waits *waits);

/* Adds one survey to another that has the same paths. The sum does not depend on how the ranks were
 * divided between them. */
void hd_rank_blame_put(const hd_rank_blame *blame, GByteArray *bytes);
void hd_rank_blame_take(hd_rank_blame *blame, hd_buffer *buffer);

/* The arrays hold hd_cost, of which only the paths and `idle_ns` are set. */
typedef struct {
    GArray *late;      /* the idleness that the process caused in other ranks */
    GArray *chain;     /* the same, where it did no more than they */
    GArray *waits;     /* its own waits for other ranks, outside synchronising collectives */
    GArray *transfer;  /* its time in MPI that no late rank explains, with that of its idle team */
    double certain_ns; /* of `late`; see hd_lateness */
} hd_rank_charges;

void hd_rank_charges_clear(hd_rank_charges *charges);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hd_rank_charges, hd_rank_charges_clear)

/* Edits the process's hd_thread_profile array: adds the idleness that it caused, and takes from its
 * MPI calls the idleness of its team that is now charged to other ranks. */
hd_rank_charges hd_rank_blame_judge(hd_rank_blame *blame, const hd_rank_waits *waits,
                                    GArray *threads);
