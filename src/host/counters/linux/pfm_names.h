/* The processors' own names of events, from libpfm4, which is loaded at the first call. These exist
 * only with HD_WITH_PFM. */
#pragma once

#include "core/os/perf_events.h"

#include <glib.h>

bool hd_pfm_is_loaded(void);

/* Sets all of the event. */
bool hd_pfm_name_find(const char *name, hd_perf_event *event);

/* Appends those of this processor, in lower case and without their unit masks, as char *. */
void hd_pfm_add_names(GPtrArray *names);
