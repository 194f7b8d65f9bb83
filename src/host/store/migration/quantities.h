/* Format 1 stored no descriptors. It had a fixed list of exact metrics, which it called quantities.
 */
#pragma once

#include "core/format/metric.h"
#include "core/format/segment.h"
#include "host/store/database.h"

static inline bool hd_segment_is_of_format_1(const hd_segment_header *header)
{
    return header->version == 1;
}

/* The metric whose values such a segment keeps in that slot, or NULL. */
const hd_metric *hd_quantity_of_format_1(uint32_t slot);

/* Fills today's empty tables of metrics and their values. False if the file is damaged. */
bool hd_migrate_quantities(sqlite3 *database);
