/* Sorts the thread time that a job lost by its cause, and keeps the paths and ranks behind each. */
#pragma once

#include "host/blame/efficiency.h"
#include "host/blame/rank_blame.h"

/* The order is part of the format. */
typedef enum {
    HD_LOSS_LATE_RANK,
    HD_LOSS_LATE_THREAD,
    HD_LOSS_SERIAL,
    HD_LOSS_LOCK,
    HD_LOSS_TRANSFER,
    HD_LOSS_CHAIN, /* ranks wait for others that do no more than they, but before them */
    HD_LOSS_KINDS,
    /* This is no further loss. It has the calls and ranks that waited for messages, where the kinds
     * above have those that caused the waits. */
    HD_MESSAGE_WAITS = HD_LOSS_KINDS,
    HD_LOSS_LISTS,
} hd_loss_kind;

/* A rank's loss of one kind is shared among its few costliest paths. */
typedef struct {
    int32_t rank;
    hd_id path;
    double ns;
} hd_rank_loss;

typedef struct {
    double total_ns;
    double certain_ns; /* see hd_lateness */
    hd_costs *costs;   /* one for each path, with the loss as `idle_ns` */
    GArray *by_rank;   /* hd_rank_loss, by rising rank */
} hd_loss;

typedef struct {
    hd_path_roles *roles;
    hd_loss kinds[HD_LOSS_LISTS];
} hd_losses;

/* `roles` is needed only to add to them. */
hd_losses *hd_losses_new(hd_path_roles *roles);
void hd_losses_free(hd_losses *losses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_losses, hd_losses_free)

void hd_losses_add_rank(hd_losses *losses, int32_t rank, const hd_rank_charges *charges);

/* Adds what a process lost among its own threads. Call it before other ranks' waits are charged to
 * the process. */
void hd_losses_add_threads(hd_losses *losses, int32_t rank, const GArray *threads);
