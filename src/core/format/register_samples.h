/* The registers of a few of a thread's samples, from which the merge learns what addresses and
 * operands a loop had. They stay in the checkpoints: a recording holds only the conclusions. */
#pragma once

#include "core/format/frames.h"
#include "core/format/segment.h"
#include "core/os/vector_state.h"

/* Each record is drawn from the thread's work, with a chance in proportion to its time. */
#define HD_KIND_REGISTER_SAMPLE HD_KIND('R', 'S', 'M', 'P')
#define HD_REGISTER_SAMPLES 128
#define HD_REGISTER_SAMPLED_THREADS 32

typedef struct {
    hd_frame frame;
    uint64_t time_ns;
    hd_vector_state vectors;
    uint64_t pc;
    uint64_t values[32]; /* the general registers, as DWARF numbers them */
} hd_register_sample_record;
