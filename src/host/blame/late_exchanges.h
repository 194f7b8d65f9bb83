/* Finds who caused the waits in calls that are not matched one by one: receives, sends, waits for
 * requests, and collectives with a root.
 *
 * Ranks that exchange messages, directly or through others, move at the pace of the slowest. So the
 * least time that one of them spends in these calls is what the messages take, and the rest is
 * waiting for those that spend the least, however many ranks passed the delay on. Where their
 * greater work does not explain it, the ranks form a chain. */
#pragma once

#include "host/blame/rank_waits.h"
#include "host/util/buffer.h"

typedef struct hd_late_exchanges hd_late_exchanges;

hd_late_exchanges *hd_late_exchanges_new(hd_activities *activities, int32_t ranks);
void hd_late_exchanges_free(hd_late_exchanges *exchanges);

/* Every process is surveyed before the first is judged. `rounds_ns` is the part of its exchanges
 * that is judged elsewhere. `lateness` comes with empty shares. */
void hd_late_exchanges_survey(hd_late_exchanges *exchanges, const hd_rank_waits *waits,
                              double rounds_ns);
void hd_late_exchanges_judge(hd_late_exchanges *exchanges, const hd_rank_waits *waits,
                             hd_lateness *lateness);

/* See hd_rank_blame_put. */
void hd_late_exchanges_put(const hd_late_exchanges *exchanges, GByteArray *bytes);
void hd_late_exchanges_take(hd_late_exchanges *exchanges, hd_buffer *buffer);
