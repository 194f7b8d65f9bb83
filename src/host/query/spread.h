/* How a cost differs between ranks. Only ranks that left data count. */
#pragma once

#include "host/model/spread.h"
#include "host/query/outline.h"

uint64_t hd_spread_mean(const hd_spread *spread);

typedef struct {
    int32_t rank;
    const char *host;
    uint32_t threads;
    uint64_t by_state[HD_STATE_COUNT];
} hd_rank_states;

/* An hd_rank_states for each chosen rank, by rising rank, in the filter's metric. It loads the
 * processes' data only for a period or for a metric other than time. */
GArray *hd_states_by_rank(hd_recording *recording, const hd_filter *filter, GError **error);

hd_spread hd_state_spread(const GArray *ranks, hd_state state);

/* An hd_spread of the total of each hd_outline_row of a readable tree that was made with `filter`.
 */
GArray *hd_row_spreads(hd_recording *recording, const hd_filter *filter, const hd_call_tree *tree,
                       const GArray *rows, GError **error);
