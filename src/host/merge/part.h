/* A part of the merge reads one feature's tables from each process and adds to the recording.
 * A file part_<name>.c, here or in the folder of its feature, defines `const hd_part
 * hd_part_<name>`.
 *
 * A part without `sharing` needs no thought of threads or MPI, and has no `survey`. The leader
 * calls its `add` for each process that has a table that the part `awaits`, and reads that
 * checkpoint again if a helper merged it. Its `begin` and `end` are always called.
 *
 * Each step of a job is merged as a job of its own, from `begin` to `end`. */
#pragma once

#include "core/format/launch_note.h"
#include "host/merge/checkpoint_index.h"
#include "host/segment/naming.h"
#include "host/store/writer.h"

typedef struct {
    const hd_run *run;
    const char *folder; /* the run's checkpoints, and any files that its commands left there */
    hd_job *job;        /* has all its processes, with ranks and times, from the start */
    hd_naming *naming;  /* set to the image of the process in hand */
    /* NULL in a helper, which has no run or folder either, and of the job only its paths, its
     * metrics, its wall time and its number of ranks. */
    hd_writer *writer;
    unsigned blind_checks; /* those that were on, but saw nothing of what they check */
    uint32_t step;         /* from 1 */
    hd_launch_tag launch;  /* the step's; HD_ALL_LAUNCHES in a job that has only one */
    hd_id shared_paths;    /* after the survey: all members have the paths with lesser ids */
    hd_job_state state;    /* a job that is not over has had no ending to explain */
    GError *failure;       /* something could not be read, so no recording may be written */
    /* A binary or source file could not be read just now, so a later merge may do better. */
    bool met_passing_failure;
} hd_merge;

/* A file of the run's folder, or NULL if there is none. If it cannot be read, the merge fails. */
char *hd_merge_read_file(hd_merge *merge, const char *name, gsize *size);

typedef struct {
    uint32_t index; /* among the processes of all steps */
    hd_process *process;
    hd_segment_image *image;
    /* hd_thread_profile by thread number, each cost at the index of its hd_total_record; unused
     * ones have path 0. The profile part, the first, fills it and later ones may edit it. It is
     * stored, and added to the job's costs, after the last. NULL during the survey. A part without
     * `sharing` must not use it. */
    GArray *threads;
    hd_costs *exact;    /* the sums of its exact metrics, likewise */
    int32_t first_rank; /* of its world. Add it to the ranks that the image's tables name. */
    GByteArray *note;   /* what a shared part's `add` leaves for its `collect` */
} hd_merged_process;

typedef enum {
    HD_PASS_SURVEY,
    HD_PASS_ADD
} hd_pass;

/* Lets each worker run a part, with a state of its own, over some of the processes. The
 * result must not depend on who got which. Any hook may be NULL. */
typedef struct {
    /* Asks for every path that `survey` and `add` will use, since those two cannot add a path. The
     * ids that it gets are not yet valid. */
    void (*foresee)(hd_merge *merge, const hd_merged_process *process);
    /* On the leader, for each process in order, if its note is not empty. The process may lack its
     * image. Where it has one, the hook must leave the naming set to that image. */
    void (*collect)(void *state, hd_merge *merge, const hd_merged_process *process,
                    hd_buffer *note);
    /* After each pass the members' sums go up to the leader. Those of the survey then come down
     * again, into fresh states. */
    void (*hand_over)(void *state, hd_pass pass, GByteArray *sums);
    void (*take_over)(void *state, hd_pass pass, hd_buffer *sums);
    void (*discard)(void *state); /* a helper's `end` */
} hd_sharing;

/* Any hook may be NULL. Only counted processes are visited, by rising rank. */
typedef struct {
    void *(*begin)(hd_merge *merge); /* returns the part's state */
    /* A pass over all processes before the first `add`, for a part that must see every rank before
     * it can judge one. */
    void (*survey)(void *state, hd_merge *merge, hd_merged_process *process);
    void (*add)(void *state, hd_merge *merge, hd_merged_process *process);
    void (*end)(void *state, hd_merge *merge); /* frees the state */
    const hd_sharing *sharing;
    const uint32_t *awaits; /* without `sharing`: the kinds of table that it is for, and then 0 */
    void (*finish)(hd_merge *merge); /* on the leader, after the last step, with the whole job */
} hd_part;
