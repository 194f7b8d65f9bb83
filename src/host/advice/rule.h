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
} hd_facts;

/* What the rules have concluded so far. */
typedef struct {
    GPtrArray *findings;
    /* A rule adds here the thread time that its cause explains. The rules after it, which are
     * further from the root, judge only the rest, so a second of loss is claimed once. */
    double claimed_ns[HD_LOSS_KINDS];
} hd_advice;

typedef struct {
    /* It fails only if the recording is damaged. */
    bool (*judge)(const hd_facts *facts, hd_advice *advice, GError **error);
} hd_rule;
