/* A step of `heddle run` lets a feature check its options, change how the job starts, and watch it.
 * A file step_<name>.c in this folder defines `const hd_step hd_step_<name>`. */
#pragma once

#include "core/format/launcher.h"
#include "core/format/options.h"
#include "host/store/run.h"

#include <sys/types.h>

typedef struct {
    char *options[HD_OPTION_COUNT]; /* canonical, or NULL; a step's `check` may replace one */
    char **command;                 /* what is executed; the recording keeps what was typed */
    char **environment;             /* the job's; edit it with g_environ_setenv */
    bool is_rank;                   /* a launcher started this heddle, as one of several */
    uint64_t job_id;                /* equal in all ranks of one launch */
    hd_placement placement;         /* only if it is a rank */

    /* Set from `prepare` on. */
    hd_run run;
    char *output;
    char *folder; /* see merge/folder.h */

    /* Set from `watch` on. */
    pid_t child;
    int fatal_signal; /* that ended the child, or 0 */
    int status; /* the exit status of `heddle run`; negative until the job ends, or a step sets it
                 */
} hd_launch;

#define HD_WATCH_INTERVAL_MS 100

/* Any hook may be NULL. A false result stops the run with status 125. */
typedef struct {
    /* Before anything is written. */
    bool (*check)(hd_launch *launch, GError **error);
    /* Just before the job starts. The step `environment` sets LD_PRELOAD and the HEDDLE_*
     * variables.
     */
    bool (*prepare)(hd_launch *launch, GError **error);
    /* Makes the step's files in the run's folder: after `prepare`, and again if the job has removed
     * the folder. */
    bool (*furnish)(const hd_launch *launch, GError **error);
    /* Every HD_WATCH_INTERVAL_MS while the job runs. */
    void (*watch)(hd_launch *launch);
    /* The job has ended, and is not merged yet. */
    void (*finish)(hd_launch *launch);
} hd_step;

/* All steps in order, then NULL. */
const hd_step *const *hd_steps(void);
