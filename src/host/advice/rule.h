/* A rule is a function from the stored facts of one step of a job to advice. It runs when the
 * recording is read. A file rule_<name>.c defines `const hd_rule hd_rule_<name>`, and rules.txt
 * gives the order. */
#pragma once

#include "host/blame/losses.h"
#include "host/loops/loops.h"
#include "host/model/mpi_profile.h"
#include "host/placement/misplacement.h"
#include "host/store/recording.h"

typedef struct {
    hd_recording *recording; /* the step alone, for any table; NULL if the facts are made up */
    const hd_paths *paths;
    hd_load load;      /* of all ranks */
    hd_losses *losses; /* With a recording, paths and ranks are read only when they are named. */
    hd_costs *costs;   /* Read it through hd_facts_costs. Made-up facts may leave it NULL. */
    hd_time_account account;   /* of all ranks, like each hd_process's; zeroes in format 1 */
    const hd_metrics *metrics; /* of `costs` */
    /* hd_memory_use by rising rank: empty if no process's is notable, and NULL if not measured. */
    GArray *memory;
    const hd_misplacements *placement; /* Made-up facts may leave it NULL. */
    const hd_mpi_profile *mpi;         /* Only made-up facts have it; a recording has its own. */
    const hd_loops *loops;             /* Made-up facts may leave it NULL. */
} hd_facts;

/* The step's sampled costs, summed over its ranks and read once for all rules. For a job of several
 * steps that reads every process, so look at cheaper evidence first. NULL on failure. */
const hd_costs *hd_facts_costs(const hd_facts *facts, GError **error);

/* What the rules have concluded so far. */
typedef struct {
    GPtrArray *findings;
    /* The thread time that the causes found so far explain; see claims.h. */
    double claimed_ns[HD_LOSS_KINDS];
    hd_kind_set ruled_out, left_open;
} hd_advice;

/* A rule that had its facts, and saw too little of its cause to tell, says so. The summary lists
 * the kind as ruled out, unless another rule finds it or leaves it open. */
static inline void hd_advice_rule_out(hd_advice *advice, hd_finding_kind kind)
{
    advice->ruled_out |= HD_KIND_BIT(kind);
}

/* For a rule that saw a loss but could not be sure of its cause, or lacked the facts. */
static inline void hd_advice_leave_open(hd_advice *advice, hd_finding_kind kind)
{
    advice->left_open |= HD_KIND_BIT(kind);
}

typedef struct {
    /* It fails only if the recording is damaged. */
    bool (*judge)(const hd_facts *facts, hd_advice *advice, GError **error);
} hd_rule;
