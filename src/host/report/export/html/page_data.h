/* All that the page shows, as JSON whose size does not grow with the number of ranks. */
#pragma once

#include "host/report/report.h"

json_t *hd_page_data(const hd_report *report, GError **error);
