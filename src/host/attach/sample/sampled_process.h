/* Samples one process from outside. The kernel's own counts say how long each thread ran, waited
 * for a processor and slept, and a sample of each kind claims the time of that kind. */
#pragma once

#include "host/attach/sample/outside_segment.h"
#include "host/symbols/symbols.h"

typedef struct hd_sampled_process hd_sampled_process;

/* Takes over the target. `identity` is the header of its segment. NULL without memory. */
hd_sampled_process *hd_sampled_process_new(hd_target *target, const hd_segment_header *identity,
                                           hd_symbols *symbols, uint64_t period_ns);
void hd_sampled_process_free(hd_sampled_process *process);

/* A round has two halves. The first adds to `to_stop` the captures that hd_capture_by_stopping is
 * to fill before the second. It returns false once the process has ended. */
bool hd_sampled_process_look(hd_sampled_process *process, GPtrArray *to_stop);
void hd_sampled_process_finish_look(hd_sampled_process *process);

/* Charges the time that is still owed, if this `is_last`, and returns the segment. */
hd_segment_header *hd_sampled_process_segment(hd_sampled_process *process, bool is_last);
