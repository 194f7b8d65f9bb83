/* One iteration of an innermost loop, along the path that it mostly takes. */
#pragma once

#include "host/loops/decode/samples.h"
#include "host/loops/loops.h"

/* The indices of its instructions, from the header on. NULL if it is very long, or no such path
 * leads back. `time_ns` is by instruction. */
GArray *hd_usual_path(const hd_flow_graph *graph, guint loop, const uint64_t *time_ns);

/* What the vector registers carry from one iteration to the next: nothing, sums, or more. */
hd_shape hd_carried_shape(const hd_flow_graph *graph, const GArray *path);

/* An access whose address moves on by the same amount in each iteration. */
typedef struct {
    const hd_access *access;
    guint position; /* on the path */
    uint64_t address, stride;
} hd_stream;

typedef struct {
    GArray *streams; /* hd_stream */
    bool knows_all;  /* every access is one */
    uint64_t trips;  /* that are left; 0 if unknown */
    guint position;  /* of the sample on the path */
    bool knows_iteration;
    int64_t iteration; /* by the trips that are left, or else by a register that counts in ones */
} hd_lookahead;

/* Runs the integer arithmetic of the next iterations. False if the sample is not on the path. */
bool hd_look_ahead(const hd_flow_graph *graph, const GArray *path,
                   const hd_sampled_registers *sample, hd_lookahead *ahead);
void hd_lookahead_clear(hd_lookahead *ahead);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hd_lookahead, hd_lookahead_clear)
