/* Snapshots of all ranks of a job, on whichever hosts they run. */
#pragma once

#include "host/attach/find/ranks.h"
#include "host/model/process_snapshot.h"

typedef struct {
    uint32_t snapshots; /* at least 1 */
    uint64_t interval_ns;
    bool with_helpers;
} hd_survey_options;

/* An hd_process_snapshot for each of the processes, by ascending rank, with its paths added to
 * `paths`. The snapshot of a rank that could not be read has only the problem. */
GPtrArray *hd_survey_take(hd_ranks *ranks, const hd_survey_options *options, hd_paths *paths);

/* The other ends: the answers to {"survey": request} and {"queues": rows}. */
json_t *hd_answer_survey(const json_t *request);
json_t *hd_answer_queues(const json_t *rows);
