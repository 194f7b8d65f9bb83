/* Makes texts and names short enough for a screen. Results are to be freed. */
#pragma once

#include <stddef.h>

/* The columns that valid UTF-8 takes. */
int hd_text_columns(const char *valid);

/* The length in bytes of the longest start of valid UTF-8 that fits in `columns`. */
size_t hd_text_fitting(const char *valid, int columns);

/* Between the functions of a call path that is written on one line. */
#define HD_PATH_SEPARATOR " > "

/* Cuts the end of valid UTF-8. */
char *hd_shorten_text(const char *valid, int columns);

/* Shortens a function's name, or several joined by HD_PATH_SEPARATOR. It gives up parameters, then
 * template arguments, then outer scopes, then the middle of a path, and only then letters. */
char *hd_shorten_name(const char *valid, int columns);

/* The name of a function as a sentence gives it: without parameters, and at most `columns` wide. */
char *hd_bare_name(const char *name, int columns);
