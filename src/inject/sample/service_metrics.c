/* Signal-safe. */
#include "core/tally/values.h"
#include "inject/runtime/process.h"
#include "inject/sample/metrics.h"

static hd_values values;

_Atomic uint64_t *hd_metric_counter(const hd_metric *metric, hd_node_id path)
{
    return hd_values_exact(&values, metric, path);
}

void hd_metric_add(const hd_metric *metric, hd_node_id path, uint64_t amount)
{
    _Atomic uint64_t *counter = hd_metric_counter(metric, path);
    if (counter)
        atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}

uint64_t hd_metric_charge(const hd_metric *metric, hd_thread *thread, hd_place place,
                          uint64_t amount)
{
    uint32_t index =
        hd_totals_find(&thread->totals, hd_process_tree(), place.path, place.physical, place.state);
    uint64_t *value = hd_values_sampled(&values, metric, &thread->totals, index);
    return value ? *value += amount : 0;
}

static void process_start(__attribute__((unused)) bool forked)
{
    hd_values_init(&values, hd_process_segment());
}

const hd_service hd_service_metrics = {.process_start = process_start};
