/* Sizes of memory over time, as a character or a JSON number for each column. */
#pragma once

#include "host/report/json.h"
#include "host/report/text/text.h"

/* To be freed. A full cell stands for `most_bytes`, and a blank one for no process. */
char *hd_memory_strip(const hd_text *text, const uint64_t *bytes, guint columns,
                      uint64_t most_bytes);

json_t *hd_json_memory_strip(const uint64_t *bytes, guint columns);
