/* A segment that heddle fills for a process that it samples from outside. The merge reads its
 * checkpoints like those of any other. */
#pragma once

#include "core/tally/bins.h"
#include "core/tally/totals.h"
#include "host/attach/read/target.h"

typedef struct hd_outside_segment hd_outside_segment;

/* `identity` is its header. */
hd_outside_segment *hd_outside_segment_new(const hd_segment_header *identity);
void hd_outside_segment_free(hd_outside_segment *segment);

hd_segment_header *hd_outside_header(hd_outside_segment *segment);
void hd_outside_notice(hd_outside_segment *segment, const char *text);

/* `module` is NULL for code of no file. */
hd_frame hd_outside_native_frame(hd_outside_segment *segment, const hd_target *target,
                                 hd_target_module *module, uint64_t address);
hd_frame hd_outside_python_frame(hd_outside_segment *segment, const char *function,
                                 const char *file, uint32_t line);
hd_node_id hd_outside_child(hd_outside_segment *segment, hd_node_id parent, hd_frame frame);

typedef struct {
    hd_node_id path, physical;
    hd_state state;
} hd_outside_place;

typedef struct {
    hd_thread_record *record;
    hd_totals totals;
    hd_bins timeline;
} hd_outside_thread;

/* It belongs to the segment, and takes over the number of one that has ended. NULL without room. */
hd_outside_thread *hd_outside_thread_begin(hd_outside_segment *segment, int32_t tid,
                                           uint64_t now_ns);

typedef struct {
    uint64_t time_ns, cpu_ns, kernel_ns, samples;
} hd_outside_weight;

void hd_outside_charge(hd_outside_segment *segment, hd_outside_thread *thread,
                       hd_outside_place place, hd_outside_weight weight, uint64_t now_ns);
