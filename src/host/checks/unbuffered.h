/* Replays a job's communication as if MPI buffered nothing: a send then ends only once its receive
 * is posted, and a collective only once all have entered it. Ranks that would wait for each other
 * in a circle show that the job ran only by the grace of MPI's buffers. */
#pragma once

#include "core/format/mpi_checks.h"

#include <glib.h>

typedef struct {
    int32_t rank;
    int32_t awaited; /* the next rank of the circle */
    hd_order_kind kind;
    uint32_t path;
} hd_circle_step;

typedef struct hd_replay hd_replay;

hd_replay *hd_replay_new(void);
void hd_replay_free(hd_replay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_replay, hd_replay_free)

/* Records may be missing, and come in any order. `path` is the caller's name for the record's. */
void hd_replay_add(hd_replay *replay, int32_t rank, const hd_order_record *record, uint32_t path);

/* The first step is a call that MPI let end early; the replay does so too, and goes on. */
typedef void hd_circle_found(const hd_circle_step *steps, size_t count, void *context);
void hd_replay_run(hd_replay *replay, hd_circle_found *found, void *context);
