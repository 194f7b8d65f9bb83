/* Follows the heartbeats that a job's processes write, to tell for how long those of each launch
 * have made no progress. It uses only this host's clock. */
#pragma once

#include "core/format/waits.h"

#include <glib.h>
#include <stdbool.h>

typedef struct hd_heartbeats hd_heartbeats;

/* Of one launch, or of the processes outside the launches. */
typedef struct {
    hd_launch_tag launch;
    int32_t processes;
    uint64_t stalled_ns; /* less the time that working threads have waited for a processor */
    uint64_t busy_ns; /* for this long some have been busy, with no progress and no suspect wait */
    bool is_suspect;  /* if not, its waits are a fault only if a deadlock is proved */
    bool computes;    /* for most of `busy_ns`; else it slept for limited times */
    bool is_due;      /* the stall has reached the limit, or grown since it was last judged */
} hd_pulse;

hd_heartbeats *hd_heartbeats_new(const char *folder, uint64_t limit_ns);
void hd_heartbeats_free(hd_heartbeats *heartbeats);

/* An hd_pulse for each launch that has living processes. Release it with g_array_unref. */
GArray *hd_heartbeats_read(hd_heartbeats *heartbeats);

/* Says that the pulse's stall has been judged. */
void hd_heartbeats_note_judged(hd_heartbeats *heartbeats, hd_pulse pulse);

/* How many processes the latest reading found, in all launches. */
int32_t hd_heartbeats_processes(const hd_heartbeats *heartbeats);

/* Whether a launcher has yet to start the job's first rank. */
bool hd_heartbeats_await_launch(const hd_heartbeats *heartbeats);

void hd_heartbeats_restart(hd_heartbeats *heartbeats);

/* hd_held, without ranks: the processes whose heartbeats had stopped at the latest reading, and
 * that have not answered the latest snapshot request. */
GArray *hd_heartbeats_silent(const hd_heartbeats *heartbeats);
