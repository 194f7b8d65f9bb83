/* From the names of counters to perf events, and what this machine does with those. */
#pragma once

#include "core/format/counters.h"
#include "host/util/error.h"

/* Looks up one name as people type it, and tries the event. */
bool hd_counter_for(const char *typed, hd_counter *counter, GError **error);

/* Splits at commas and spaces, but not inside a PMU's slashes. */
char **hd_split_counters(const char *list);

/* The general names of perf that work here, as char *. */
GPtrArray *hd_usable_counters(bool of_hardware);
