/* Snapshots that were taken from outside, on their way to the heddle that asked for them. Each call
 * path travels once. The form belongs to HD_ANSWER_MARK's version, and is no part of any report. */
#pragma once

#include "host/model/process_snapshot.h"

#include <jansson.h>

json_t *hd_snapshots_to_json(const hd_paths *paths, const GPtrArray *snapshots);

/* Fills empty snapshots, in the order in which they were sent, and adds their call paths to
 * `paths`. Returns how many snapshots the value held, which may be NULL or cut short. */
guint hd_snapshots_from_json(json_t *value, hd_paths *paths, const GPtrArray *snapshots);
