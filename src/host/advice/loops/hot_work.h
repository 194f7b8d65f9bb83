/* What the rules about builds and loops share. None of them promises a saving, since nothing that
 * was measured says how quick the cured code would be. */
#pragma once

#include "host/advice/rule.h"
#include "host/util/figures.h"

/* Of all computing. */
#define HD_HOT_SHARE 0.3

/* Time in user code, summed over the places that have one fault, and the costliest of those. */
typedef struct {
    double ns, most_ns;
    const void *costliest;
    guint count;
} hd_hot_work;

void hd_hot_work_add(hd_hot_work *work, const void *place, uint64_t ns);

/* Whether it is at least `share` of all computing, and a fair part of the runtime. */
bool hd_hot_work_matters(const hd_facts *facts, const hd_hot_work *work, double share);

/* "1.25 s, or 84% of the computing" */
hd_figure hd_hot_work_words(const hd_facts *facts, const hd_hot_work *work);

/* Of the loops whose source the user has, and whose function has no fault of its own. */
hd_hot_work hd_hot_loops(const hd_facts *facts, bool (*has_fault)(const hd_loop *loop));

/* Of the hot functions for which `symptom_of` gives a symptom, if enough samples saw it. */
hd_hot_work hd_hot_symptoms(const hd_facts *facts,
                            const hd_symptom *(*symptom_of)(const hd_paths *paths,
                                                            const hd_hot_function *function));

/* Whether the user can change the code at `site`. */
bool hd_site_is_changeable(const hd_paths *paths, hd_id site);

/* It streams through arrays or sums them, in at least `least_trips` trips if those are known. It
 * calls nothing and does not wait for memory, so it would gain from quicker arithmetic. */
bool hd_loop_suits_vectors(const hd_loop *loop, uint64_t least_trips);

/* Adds a finding without words, at the costliest path to `site`. `near` is a site close by that has
 * samples, for when that one has none. Sets `function`, which is to be freed. NULL on failure. */
hd_finding *hd_advise_at_site(const hd_facts *facts, hd_advice *advice, hd_finding_kind kind,
                              hd_cause cause, hd_id site, hd_id near, char **function,
                              GError **error);

/* The same at a loop's hottest line. */
hd_finding *hd_advise_at_loop(const hd_facts *facts, hd_advice *advice, hd_finding_kind kind,
                              hd_cause cause, const hd_loop *loop, char **function, GError **error);
