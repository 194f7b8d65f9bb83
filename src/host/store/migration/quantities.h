/* Format 1 stored no descriptors. It had a fixed list of exact metrics, which it called quantities.
 */
#pragma once

#include "core/format/metric.h"
#include "host/store/database.h"

/* The metric whose values a segment without descriptors keeps in that slot, or NULL. */
const hd_metric *hd_quantity_of_format_1(uint32_t slot);

/* Fills today's empty tables of metrics and their values. False if the file is damaged. */
bool hd_migrate_quantities(sqlite3 *database);
