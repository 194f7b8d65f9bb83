/* Keeps a bounded sample of what a thread did before each round; see core/format/lateness.h.
 * Each function is called by the thread itself, outside signal handlers. */
#pragma once

#include "inject/runtime/thread.h"

/* Starts the thread's sample, unless it has one. */
void hd_lead_up_begin(hd_thread *self);

/* Gives `round` all that the thread did since it last called this. */
void hd_lead_up_close(hd_thread *self, uint32_t round);

/* Since the thread's sample began; see hd_round_record. */
typedef struct {
    uint64_t mpi_ns, own_ns;
} hd_lead_up_times;

hd_lead_up_times hd_lead_up_so_far(hd_thread *self);
