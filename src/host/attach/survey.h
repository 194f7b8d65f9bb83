/* Snapshots of all ranks of a job, on whichever hosts they run. */
#pragma once

#include "host/attach/find/ranks.h"
#include "host/attach/read/snapshot.h"

#include <jansson.h>

typedef struct {
    uint32_t snapshots; /* at least 1 */
    uint64_t interval_ns;
    bool with_helpers;
    bool with_queues;
} hd_survey_options;

typedef struct {
    int32_t rank;
    GPtrArray *snapshots; /* hd_snapshot, the oldest first; never empty */
    json_t *queues;       /* as hd_answer_queues gives them; NULL where the MPI offers none */
} hd_rank_survey;

/* An empty array that owns its hd_rank_survey, and the way to add to it. */
GPtrArray *hd_surveys_new(void);
hd_rank_survey *hd_surveys_add(GPtrArray *surveys, int32_t rank);

/* An hd_rank_survey for each of the processes, by ascending rank. A rank that could not be read
 * has a snapshot with the problem. */
GPtrArray *hd_survey_take(hd_ranks *ranks, const hd_survey_options *options);

/* The other end: the answer to {"survey": request}. */
json_t *hd_answer_survey(const json_t *request);
