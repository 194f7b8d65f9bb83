/* Follows the beats that a job's processes write, to tell for how long none has made progress.
 * It uses only this host's clock. */
#pragma once

#include "core/format/waits.h"

#include <glib.h>
#include <stdbool.h>

typedef struct hd_beats hd_beats;

typedef struct {
    int32_t processes;
    uint64_t stalled_ns; /* less the time that working threads have waited for a processor */
    uint64_t busy_ns; /* for this long some have been busy, with no progress and no suspect wait */
    bool is_suspect;  /* if not, only threads wait for each other: a fault only if proved */
    bool computes;    /* for most of `busy_ns`; else it slept for limited times */
} hd_pulse;

hd_beats *hd_beats_new(const char *folder, uint64_t interval_ns);
void hd_beats_free(hd_beats *beats);

hd_pulse hd_beats_read(hd_beats *beats);
void hd_beats_restart(hd_beats *beats);

/* hd_held, without ranks: the processes whose beats had stopped at the latest reading. */
GArray *hd_beats_silent(const hd_beats *beats);
