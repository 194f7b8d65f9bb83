/* What the first rank that was found says of its whole job. */
#pragma once

#include "host/attach/find/ranks.h"

typedef struct {
    GStrv command;
    /* Each is NULL unless the job runs under `heddle run`, with that option for the last. */
    char *folder, *run_id, *hang_after;
} hd_first_rank;

hd_first_rank hd_first_rank_read(const hd_ranks *ranks);
void hd_first_rank_clear(hd_first_rank *first);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hd_first_rank, hd_first_rank_clear)

/* The other end: the answer to {"first": pid}. */
json_t *hd_answer_first(const json_t *pid);
