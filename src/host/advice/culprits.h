/* Finds the functions and ranks behind a loss, and makes a finding of each. */
#pragma once

#include "host/advice/savings.h"

typedef struct {
    const char *function;
    const hd_rank_set *ranks;
    const char *saving; /* its part, such as "0.12 s (25%)" */
} hd_culprit;

/* Gives the finding its message and its cure, and any cause and settings. */
typedef void hd_culprit_describer(const hd_culprit *culprit, hd_finding *finding);

/* Adds the findings to `advice`, and claims the loss. */
bool hd_name_culprits(const hd_facts *facts, hd_advice *advice, const hd_saving *saving,
                      hd_finding_kind kind, hd_culprit_describer *describe, GError **error);
