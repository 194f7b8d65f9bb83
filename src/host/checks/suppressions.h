/* Suppressions: lines that name findings of the checks to leave out.
 * docs/reference/checks.md has the form. */
#pragma once

#include "host/model/paths.h"
#include "host/util/error.h"

#define HD_SUPPRESSIONS_BYTES_MAX (1 << 20)

typedef GPtrArray hd_suppressions;

/* `source` names the text in the message. Free the result with g_ptr_array_unref. */
hd_suppressions *hd_suppressions_parse(const char *source, const char *text, GError **error);

bool hd_suppressions_match(const hd_suppressions *suppressions, const hd_finding *finding,
                           const hd_paths *paths);

/* The line that suppresses this finding, to be freed. */
char *hd_suppression_for(const hd_finding *finding);
