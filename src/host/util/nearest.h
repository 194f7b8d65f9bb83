/* What somebody may have meant by a name that does not exist. */
#pragma once

#include <glib.h>

/* The three of the `known` texts that take the fewest edits, as "a, b and c". To be freed. */
char *hd_nearest_words(const char *typed, const GPtrArray *known);
