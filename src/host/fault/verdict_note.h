/* The note in the run's folder by which the hang watch hands its finding to the merge. */
#pragma once

#include "core/format/launch_note.h"
#include "host/model/finding.h"

typedef struct {
    uint64_t epoch_ns;    /* when the watch ended the job; 0 if that is not known */
    hd_launch_tag launch; /* the one that was stuck */
    uint32_t unused;
} hd_verdict_scope;

bool hd_verdict_note_write(const char *folder, const hd_finding *finding, hd_verdict_scope scope);

/* NULL if there is no whole note. `error` is set only if a note exists and cannot be read. */
hd_finding *hd_verdict_note_read(const char *folder, hd_verdict_scope *scope, GError **error);
