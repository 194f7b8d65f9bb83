/* One thread in the Firefox Profiler's processed format. */
#pragma once

#include "host/report/report.h"

/* A frame's category is the hd_state of its sample. */
/* Up to `joined_bins` neighbouring bins that drew the same path make one sample. */
json_t *hd_firefox_thread(const hd_report *report, const hd_process *process,
                          const hd_thread_profile *thread, guint joined_bins);
