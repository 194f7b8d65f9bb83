/* A second of loss is told once. A rule claims the waits that its cause explains, and the rules
 * after it, which are further from the root, judge only the rest. All amounts are thread time. */
#pragma once

#include "host/advice/rule.h"

/* The loss with its `costs` and `by_rank`, which show where its unclaimed part arose. NULL on
 * failure. */
hd_loss *hd_loss_with_places(const hd_facts *facts, hd_loss_kind kind, GError **error);

double hd_unclaimed_ns(const hd_facts *facts, const hd_advice *advice, hd_loss_kind kind);

/* For a cause that lies in no code, such as a lack of processors. Claims up to `ns`, from all kinds
 * of loss in proportion, and returns how much that was. */
double hd_claim_anywhere(const hd_facts *facts, hd_advice *advice, double ns);

/* For a cause in some code, such as a slow write. Claims `share`, from 0 to 1, of the waits of any
 * kind that were blamed on the paths for which `chosen` is not 0. An hd_costly_place's `through`
 * is such an array. `claimed_ns`, unless NULL, receives how much that was. */
bool hd_claim_at(const hd_facts *facts, hd_advice *advice, const hd_id *chosen, double share,
                 double *claimed_ns, GError **error);
