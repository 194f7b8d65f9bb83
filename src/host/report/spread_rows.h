/* The spread of a cost over ranks, as cells of a table and as JSON. */
#pragma once

#include "host/query/spread.h"
#include "host/report/report.h"
#include "host/report/text/text_table.h"

#define HD_SPREAD_COLUMNS                                                              \
    {"min", HD_COLUMN_NUMBER}, {"rank", HD_COLUMN_NUMBER}, {"mean", HD_COLUMN_NUMBER}, \
        {"max", HD_COLUMN_NUMBER},                                                     \
    {                                                                                  \
        "rank", HD_COLUMN_NUMBER                                                       \
    }

void hd_table_spread(hd_text_table *table, const hd_spread *spread, hd_unit unit);

/* A row for each state that takes the least share. `ranks` holds hd_rank_states. */
void hd_print_state_spreads(const hd_text *text, const GArray *ranks, hd_unit unit,
                            double least_share);

json_t *hd_json_spread(const hd_spread *spread, hd_unit unit);
