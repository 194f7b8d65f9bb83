/* Charges call paths with quantities other than thread time. Signal-safe and lock-free: any thread
 * of a measured process may call these, even one that heddle does not know. */
#pragma once

#include "core/format/quantities.h"

/* The path's counter, which stays valid until a fork. NULL when the segment is full. */
_Atomic uint64_t *hd_amount_of(hd_quantity quantity, hd_node_id path);

void hd_amount_add(hd_quantity quantity, hd_node_id path, uint64_t amount);
