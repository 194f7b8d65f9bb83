/* Findings as one blob, for a recording and for the hang watch's note. */
#pragma once

#include "host/model/finding.h"

GByteArray *hd_findings_pack(const GPtrArray *findings);

/* Appends to `findings`. The blob may come from anyone; the result is false if it is not valid. */
bool hd_findings_unpack(const void *blob, size_t size, GPtrArray *findings);
