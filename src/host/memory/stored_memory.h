/* The tables `memory` and `memory_series`, which have a row for each measured process. */
#pragma once

#include "host/memory/history.h"
#include "host/query/selection.h"
#include "host/store/writer.h"

/* The resident sizes alone, for hd_memory_write. */
GByteArray *hd_memory_history_pack(const hd_memory_history *history);

void hd_memory_write(hd_writer *writer, uint32_t step, uint32_t process, const hd_memory_use *use,
                     hd_buffer packed_history);

/* False for a recording of format 1. */
bool hd_memory_is_recorded(hd_recording *recording);

/* hd_memory_use of all processes, by rising step and rank. It is empty unless some process grew
 * steadily, swapped, or faulted in far more than it held, which is quick to find out. */
GArray *hd_memory_read_if_notable(hd_recording *recording, GError **error);

/* The chosen process with the highest peak. That is 0 if none was measured. */
bool hd_memory_read_largest(hd_recording *recording, const hd_rank_set *ranks, hd_memory_use *use,
                            GError **error);

/* Each chosen process in turn. The history has only the resident sizes. */
typedef void hd_memory_visitor(const hd_memory_use *use, const hd_memory_history *history,
                               void *context);
bool hd_memory_each(hd_recording *recording, const hd_rank_set *ranks, hd_memory_visitor *visit,
                    void *context, GError **error);
