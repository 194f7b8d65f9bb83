/* The filters that report, export and diff share. */
#pragma once

#include "host/cli/command.h"
#include "host/report/report.h"

// clang-format off
#define HD_FILTER_OPTIONS \
    {"step", 0, "N", "only this launch of a job that made several, as if it were the whole job"}, \
    {"ranks", 0, "LIST", "only these ranks, such as 0,4-7"}, \
    {"metric", 0, "NAME", "time (default): each thread's wall-clock time; cpu: the part on a " \
                          "processor; idle: the idleness of others that a path caused; " \
                          "or another of those below"}, \
    {"physical", 0, NULL, "call paths as they were on the stack, with the runtimes' frames"}, \
    {"from", 0, "TIME", "only from this long after the start, such as 30s"}, \
    {"to", 0, "TIME", "only until this long after the start"}
// clang-format on

char *hd_metrics_help(void);

/* A report together with its recording. */
typedef struct {
    hd_recording *recording, *step; /* the second is NULL unless one of several is chosen */
    hd_report *report;
} hd_opened_report;

void hd_opened_report_clear(hd_opened_report *opened);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hd_opened_report, hd_opened_report_clear)

/* The options that choose a step and a period, with their dashes. */
typedef struct {
    const char *step, *from, *to;
    bool allows_nothing; /* of a metric that was measured, as in the cured run of two */
} hd_scope_options;

#define HD_USUAL_SCOPE ((hd_scope_options){"--step", "--from", "--to", false})

/* Opens `path` through the filters among the arguments. Returns 0, or says why not and returns the
 * command's status. */
int hd_open_report(const hd_arguments *arguments, const char *path, hd_scope_options scope,
                   hd_opened_report *opened);
