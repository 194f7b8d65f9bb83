/* The name of everything in a run's folder, REC.parts/<run id>, which holds the data of the
 * recording REC until the merge. Every host of the job sees the folder. Numbers in names are
 * decimal, and ids and times hexadecimal. */
#pragma once

#define HD_PARTS_SUFFIX ".parts"
#define HD_DOOMED_SUFFIX ".merged" /* of a run's folder that is being removed */

/* The measured processes write these. */

/* "@<host>/<pid>-<start>.<slot>" is a checkpoint. The prefix is there since a host's name may be
 * empty. */
#define HD_PREFIX_CHECKPOINTS "@"
/* "launches/<id>" holds an hd_launch_note. */
#define HD_FOLDER_LAUNCHES "launches"
/* "kills/<host>-<pid>" says that this process was found dead while others of the job lived. */
#define HD_FOLDER_KILLS "kills"
/* When a launcher last began to end its ranks. */
#define HD_FILE_STRUCK HD_FOLDER_KILLS "/@struck"
/* An int32_t: the number of ranks, as MPI gives it, where the launcher does not. */
#define HD_FILE_SIZE "size"
/* "modules/<build id>" is a copy of a binary that the merge may not find at its path. */
#define HD_FOLDER_MODULES "modules"
/* An int32_t, the least minor version of glibc 2: a container is about to start. */
#define HD_FILE_CONTAINER "container"
#define HD_MARK_ENTERED "entered" /* heddle has been preloaded inside a container */
/* In "mpi-check-<world>", each rank that has the check mpi leaves a file named by its number. */
#define HD_PREFIX_VOTES "mpi-check-"
#define HD_FILE_DECISION "decision" /* among the votes: a folder for yes, and a file for no */

/* `heddle run` makes these four, since NFS remembers for a while that a file was absent. The
 * processes then write them too, and hd_note_name names their files in the two folders. */

#define HD_FILE_REQUEST "call" /* the latest hd_snapshot_request */
#define HD_FILE_HELD "held"    /* an hd_held, while a failed process waits */
#define HD_FOLDER_ANSWERS "answers"
#define HD_FOLDER_HEARTBEATS "beats"

/* `heddle run` writes these. */

#define HD_FILE_SUPPRESSIONS "suppressions" /* the text of all the files that were given */
#define HD_FILE_STALL "stall"   /* the hang watch's hd_verdict_scope and packed finding */
#define HD_FILE_KILLED "killed" /* an hd_held: the first process to die without a word */
#define HD_FILE_KILLED_ANSWER HD_FOLDER_ANSWERS "/@killed" /* in place of that process's answer */
#define HD_FILE_OUTCOME "outcome" /* the command's exit status and wall time, as text */
#define HD_FILE_ORIGIN "origin"   /* the folder's first inode number, which a copy does not have */
#define HD_FILE_REPLACED "replaced" /* the recording that --force replaced */
#define HD_PREFIX_DRAFT "draft"     /* an unfinished recording that is being written */

/* "marks-<rank / 1024>/joined-<rank>" holds an hd_supervisor. "marks-<pair / 1024>/round<level>-
 * <pair>" says that one of a pair of supervisors has ended. */
#define HD_PREFIX_MARKS "marks-"
#define HD_MARK_JOINED "joined"
#define HD_MARK_ROUND "round"

#define HD_MARK_OVER "over"         /* the last supervisor's command has ended */
#define HD_MARK_RESTORED "restored" /* the folder was removed during the run, and made again */
#define HD_MARK_MOVED "moved"       /* a rank has found the folder at another path */

/* Whoever merges writes these. */

#define HD_FILE_LOCK "lock"
#define HD_PREFIX_MERGED "merged." /* a finished recording that is not in its place yet */
#define HD_MARK_KEPT "kept" /* an hd_coverage: a later merge may add to the finished recording */
