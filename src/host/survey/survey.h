/* What the advice on many recordings adds up to. Memory follows the causes and programs, and not
 * the recordings. */
#pragma once

#include "host/model/finding_kinds.h"

#include <glib.h>

/* A job's processor hours are its wall time for each processor that its workers had. */
typedef struct {
    char *name; /* of a program, or the path of a recording; NULL for a cause */
    /* For a program or a recording, of its finding that saves the most. */
    hd_finding_kind kind;
    hd_cause cause;
    guint64 jobs;
    double hours, saving_hours;
    char *example; /* the recording that could save the most, or else the largest */
    double example_saving_hours, example_hours;
} hd_survey_row;

#define HD_SURVEY_LARGEST 100
#define HD_SURVEY_NAMED_SKIPS 20

typedef struct {
    hd_survey_row all;
    /* hd_survey_row, by falling saving. Cures overlap, so a job counts for each of its causes, but
     * for its program and the whole only with its largest saving. */
    GPtrArray *causes, *programs, *largest;
    guint64 skipped;
    GPtrArray *skips; /* char *: why, for the first few */
} hd_survey;

/* Reads each *.heddle below the paths, which end with NULL and may name recordings too. It changes
 * none, and follows no link to a folder. */
hd_survey *hd_survey_of(char *const *paths);
void hd_survey_free(hd_survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_survey, hd_survey_free)
