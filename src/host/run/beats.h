/* Follows the beats that a job's processes write, to tell for how long those of each launch have
 * made no progress. It uses only this host's clock. */
#pragma once

#include "core/format/waits.h"

#include <glib.h>
#include <stdbool.h>

typedef struct hd_beats hd_beats;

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

hd_beats *hd_beats_new(const char *folder, uint64_t limit_ns);
void hd_beats_free(hd_beats *beats);

/* An hd_pulse for each launch that has living processes. Release it with g_array_unref. */
GArray *hd_beats_read(hd_beats *beats);

/* Says that the pulse's stall has been judged. */
void hd_beats_note_judged(hd_beats *beats, hd_pulse pulse);

/* How many processes the latest reading found, in all launches. */
int32_t hd_beats_processes(const hd_beats *beats);

void hd_beats_restart(hd_beats *beats);

/* hd_held, without ranks: the processes whose beats had stopped at the latest reading, and that
 * have not answered the latest roll call. */
GArray *hd_beats_silent(const hd_beats *beats);
