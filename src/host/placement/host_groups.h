/* Chooses the few hosts that a view shows. Where there are too many, one stands for all that are
 * laid out alike, and those whose threads waited most are chosen first. */
#pragma once

#include "host/placement/stored_hosts.h"

typedef struct {
    uint32_t hosts;     /* that this one stands for, itself included */
    hd_rank_set *ranks; /* on all of those */
} hd_host_group;

typedef void hd_host_group_visitor(const hd_host *host, const hd_host_group *group, void *context);

/* Visits at most `most` of the hosts that have any of `ranks`, which is NULL for all. `count`
 * receives the number of those hosts before the first visit. */
bool hd_each_host_group(hd_recording *step, const hd_rank_set *ranks, guint most,
                        hd_host_group_visitor *visit, void *context, uint32_t *count,
                        GError **error);
