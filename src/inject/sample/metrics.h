/* Charges call paths with the metrics beyond the basic ones. A descriptor is one of heddle's own,
 * or any other that lasts as long as the process. Signal-safe and lock-free. */
#pragma once

#include "core/metrics/list.h"
#include "inject/runtime/service.h"

/* These two are for exact metrics. Any thread of a measured process may call them, even one that
 * heddle does not know. The path's counter stays valid until a fork; a full segment gives NULL. */
_Atomic uint64_t *hd_metric_counter(const hd_metric *metric, hd_node_id path);
void hd_metric_add(const hd_metric *metric, hd_node_id path, uint64_t amount);

/* For a sampled metric. The caller holds the thread's lock, as a service's `charge` hook does.
 * Returns all that the thread has been charged at that place. */
uint64_t hd_metric_charge(const hd_metric *metric, hd_thread *thread, hd_place place,
                          uint64_t amount);
