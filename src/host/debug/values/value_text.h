/* Values as gdb prints them, in C, C++ and Fortran. */
#pragma once

#include "host/debug/values/differences.h"

/* The end of the line on which the value that starts at `text` ends. `set print pretty` spreads a
 * value over several lines. */
const char *hd_value_end(const char *text);

/* How often gdb has put "..." for the rest of an array, a string or a deep structure. */
guint hd_value_count_cuts(const char *text, const char *end);

/* Both values are on one line, and were printed with array indexes and without repeats. */
void hd_value_find_differences(const char *own, const char *other, hd_differences *differences);
