/* Sums that the merge of a large job stores, so that the views `ranks` and `timeline` need not read
 * every process. Both are of all ranks of a whole step, logical paths and the metric `time`. */
#pragma once

#include "host/model/spread.h"
#include "host/store/recording.h"
#include "host/store/writer.h"

/* The timeline has a row for each of at most this many bands, and this many equal columns. */
#define HD_OVERVIEW_BANDS 32
#define HD_OVERVIEW_COLUMNS 1200
#define HD_OVERVIEW_ROW_SIZE ((size_t)HD_OVERVIEW_COLUMNS * HD_STATE_COUNT)

/* Of the total of the node that `path` belongs to, in a readable call tree. */
void hd_overview_write_spread(hd_writer *writer, uint32_t step, hd_id path,
                              const hd_spread *spread);

/* `state_ns` is by column and then by state. */
void hd_overview_write_band(hd_writer *writer, uint32_t step, uint32_t band,
                            const uint64_t *state_ns);

/* False where the recording has none; the processes' own data then gives the same answer. */
bool hd_overview_read_spread(hd_recording *recording, hd_id path, hd_spread *spread);
bool hd_overview_read_band(hd_recording *recording, uint32_t band, uint64_t *state_ns);
