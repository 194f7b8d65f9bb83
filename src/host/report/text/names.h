/* Names of functions, places and ranks, made short enough for a screen. Results are to be freed. */
#pragma once

#include "host/model/job.h"
#include "host/util/shortening.h"
#include "host/util/values.h"

/* "halo.c:42", "halo.c", or "" without a file. */
char *hd_place(const char *file, uint32_t line);

/* "libmpi" for "/usr/lib/libmpi.so.40". */
char *hd_module_label(const char *module);

/* The site's place, or its module when it has no file. */
char *hd_site_place(const hd_paths *paths, hd_id site);

/* "working", "in MPI" and so on; and the same as a JSON key. Neither is to be freed. */
const char *hd_state_label(hd_state state);
const char *hd_state_key(hd_state state);

/* The same for the uses of time. */
const char *hd_time_use_label(hd_time_use use);
const char *hd_time_use_key(hd_time_use use);
