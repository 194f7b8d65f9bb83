/* The names of events that perf knows without tables of processors. Each is in lower case. */
#pragma once

#include "core/os/perf_events.h"

#include <glib.h>

/* A general name such as "cycles" or "llc-load-misses", a raw one such as "r01c2", or a PMU's from
 * sysfs: "cpu/mem-loads/", "cpu/event=0xc2,umask=1/". Sets the type and the configuration. */
bool hd_perf_name_find(const char *name, hd_perf_event *event);

/* The general ones without their aliases, as char *. */
GPtrArray *hd_perf_general_names(void);
