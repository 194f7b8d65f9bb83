/* The load of the ranks and the period that a report is about. */
#pragma once

#include "host/blame/efficiency.h"
#include "host/query/selection.h"

/* It reads the processes' own data only for a filter on time. A job of several steps has no
 * load of its own: it is all zeroes. */
bool hd_chosen_load(hd_recording *recording, const hd_filter *filter, hd_load *load,
                    GError **error);
