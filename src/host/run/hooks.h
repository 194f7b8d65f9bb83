/* Hooks into `heddle run` let a feature check its options, change how the job starts, and watch it.
 * A file hooks_<name>.c defines `const hd_run_hooks hd_hooks_<name>`. */
#pragma once

#include "core/format/options.h"
#include "core/job/launcher.h"
#include "host/store/run.h"

#include <sys/types.h>

typedef struct {
    char *options[HD_OPTION_COUNT]; /* canonical, or NULL; a `check` may replace one */
    char **command;                 /* what is executed; the recording keeps what was typed */
    char **environment;             /* the job's; see environment.h */
    bool is_rank;                   /* a launcher started this heddle, as one of several */
    uint64_t job_id;                /* equal in all ranks of one launch */
    char *site_stem; /* of the recording's path, for a job that only the site wants recorded */
    hd_placement placement; /* only if it is a rank */

    /* Set from `prepare` on. */
    hd_run run;
    char *output;
    char *folder; /* see merge/folder.h */

    /* Set from `started` on. */
    pid_t child;
    int fatal_signal; /* that ended the child, or 0 */
    int status; /* the exit status of `heddle run`; negative until the job ends, or a hook sets it
                 */
} hd_launch;

void hd_launch_clear(hd_launch *launch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hd_launch, hd_launch_clear)

#define HD_WATCH_INTERVAL_MS 100

/* Any hook may be NULL. A false result stops the run with status 125. */
typedef struct {
    /* Before anything is written. */
    bool (*check)(hd_launch *launch, GError **error);
    /* Just before the job starts. That of hooks_environment.c sets LD_PRELOAD and the HEDDLE_*
     * variables.
     */
    bool (*prepare)(hd_launch *launch, GError **error);
    /* Makes the feature's files in the run's folder: after `prepare`, and again if the job has
     * removed the folder. */
    bool (*furnish)(const hd_launch *launch, GError **error);
    /* The job has just started. */
    void (*started)(hd_launch *launch);
    /* Every HD_WATCH_INTERVAL_MS while the job runs. */
    void (*watch)(hd_launch *launch);
    /* The job has ended, and is not merged yet. */
    void (*finish)(hd_launch *launch);
} hd_run_hooks;

/* Those of all features, in order, then NULL. */
extern const hd_run_hooks *const hd_all_run_hooks[];
