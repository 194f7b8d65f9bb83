/* Runs the rules, and keeps the few findings that are most worth acting on. */
#pragma once

#include "host/advice/rule.h"

/* For each step. */
#define HD_MOST_ADVICE 3

/* Adds each step's advice to the findings of the whole recording, unless that is done. It also
 * sets the verdicts. Rules take time, so a report calls this only for its findings. */
bool hd_advise(hd_recording *recording, GError **error);

/* The advice of all rules, the largest saving first. NULL on failure. */
GPtrArray *hd_advice_for(const hd_facts *facts, GError **error);

/* The same, and what the rules ruled out. */
GPtrArray *hd_judge(const hd_facts *facts, hd_kind_set *ruled_out, GError **error);
