/* A rule is a function from the stored facts of one step of a job to advice. It runs when the
 * recording is read. A file rule_<name>.c defines `const hd_rule hd_rule_<name>`, and rules.txt
 * gives the order. */
#pragma once

#include "host/blame/losses.h"
#include "host/store/recording.h"

typedef struct {
    hd_recording *recording; /* the step alone, for any table; NULL if the facts are made up */
    const hd_paths *paths;
    hd_load load;      /* of all ranks */
    hd_losses *losses; /* With a recording, paths and ranks are read only when they are named. */
    hd_costs *costs;   /* Read it through hd_facts_costs. Made-up facts may leave it NULL. */
} hd_facts;

/* The step's sampled costs, summed over its ranks and read once for all rules. For a job of several
 * steps that reads every process, so look at cheaper evidence first. NULL on failure. */
const hd_costs *hd_facts_costs(const hd_facts *facts, GError **error);

/* What the rules have concluded so far. */
typedef struct {
    GPtrArray *findings;
    /* The thread time that the causes found so far explain; see claims.h. */
    double claimed_ns[HD_LOSS_KINDS];
} hd_advice;

typedef struct {
    /* It fails only if the recording is damaged. */
    bool (*judge)(const hd_facts *facts, hd_advice *advice, GError **error);
} hd_rule;
