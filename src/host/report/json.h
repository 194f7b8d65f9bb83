/* What every JSON output shares. */
#pragma once

#include "core/format/metric.h"
#include "host/model/paths.h"
#include "host/util/json_text.h"

#include <jansson.h>
#include <stdio.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* "0-1,3"; null for NULL. */
json_t *hd_json_rank_set(const hd_rank_set *ranks);

json_t *hd_json_seconds(uint64_t nanoseconds);

/* "seconds", "bytes" or "count". */
const char *hd_unit_key(hd_unit unit);

json_t *hd_json_amount(hd_unit unit, uint64_t amount);

/* Sets the key made of `prefix` and the unit's key, such as "self_bytes". */
void hd_json_set_amount(json_t *object, const char *prefix, hd_unit unit, uint64_t amount);

/* {"function", "file", "line"}; the file and line are null when unknown. */
json_t *hd_json_frame(const char *function, const char *file, uint32_t line);
json_t *hd_json_site(const hd_paths *paths, hd_id site);

/* Prints the value and a newline. The output is ASCII, so it is harmless on a terminal. */
void hd_json_print(const json_t *value, FILE *stream);
