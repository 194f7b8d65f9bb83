/* Which findings went, came or stayed between two runs. */
#pragma once

#include "host/report/report.h"

typedef enum {
    HD_FINDING_CAME,
    HD_FINDING_WENT,
    HD_FINDING_STAYED,
    /* The other run does not have it, but could not have shown it either. */
    HD_FINDING_ONLY_OLD,
    HD_FINDING_ONLY_NEW,
    HD_FINDING_CHANGE_KINDS,
} hd_finding_change_kind;

typedef struct {
    hd_finding_change_kind kind;
    const hd_finding *finding; /* the new run's, if that has it */
    const char *doubt;         /* of the last two kinds: what the other run "was" or "did" */
} hd_finding_change;

/* hd_finding_change, in the order of their kinds. NULL on failure. */
GArray *hd_finding_changes(const hd_report *old, const hd_report *new, GError **error);
