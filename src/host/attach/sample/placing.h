/* From a stack that was walked outside its process to the paths and the state of a sample. */
#pragma once

#include "host/attach/read/thread_walks.h"
#include "host/attach/sample/outside_segment.h"

typedef struct hd_placer hd_placer;

/* For the stacks of one target. Its arguments must outlive it. */
hd_placer *hd_placer_new(hd_outside_segment *segment, hd_symbols *symbols, hd_target *target);
void hd_placer_free(hd_placer *placer);

hd_outside_place hd_place_walk(hd_placer *placer, const hd_thread_walk *walk, bool is_asleep);

/* Has a threading runtime started the thread? */
bool hd_walk_is_a_workers(hd_placer *placer, const hd_thread_walk *walk);
