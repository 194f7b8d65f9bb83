/* Where each thing that the process holds was made, so that the leak can be named when they run
 * out. Signal-safe, for any thread. */
#pragma once

#include "core/format/clues.h"

/* `value` is the thing's handle, which several may share. These two are not for signal handlers. */
void hd_holding_add(hd_resource resource, uint64_t value, hd_node_id made_at);
void hd_holding_remove(hd_resource resource, uint64_t value);
uint32_t hd_holdings_count(hd_resource resource);

/* `made_at` is HD_NODE_ROOT for a descriptor that is closed, or whose origin is not known. */
void hd_descriptor_note_origin(int descriptor, hd_node_id made_at);

/* The calling thread has just been refused one more. */
void hd_note_shortage(hd_resource resource);

/* For things that are listed elsewhere: counts them by any key, and finds the commonest. Past its
 * number of keys, the counts are lower bounds. It starts as zeroes. */
#define HD_CENSUS_KEYS 128
typedef struct {
    uint64_t total;
    struct hd_census_row {
        uint64_t key, count;
    } rows[HD_CENSUS_KEYS];
} hd_holdings_census;
void hd_census_count(hd_holdings_census *census, uint64_t key, uint64_t count);
struct hd_census_row hd_census_leader(const hd_holdings_census *census);

/* Adds the time, and the calling thread's path. */
void hd_shortage_save(hd_shortage_record shortage);
