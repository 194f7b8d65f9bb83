/* A job that heddle starts with its chosen ranks held before main. */
#pragma once

#include "host/attach/find/ranks.h"
#include "host/debug/gdb/helper.h"
#include "host/model/rank_set.h"

typedef struct {
    char **command;
    const hd_rank_set *chosen; /* NULL for all */
    const char *program;       /* the file to hold, where a wrapper hides it; else NULL */
    int input;                 /* the job's stdin; -1 for a pipe that hd_held_job_feed fills */
    bool labels, random_addresses;
} hd_job_plan;

typedef struct {
    char *folder; /* private to the user, and removed with the job */
    char *notes;
    hd_helper *launcher;
    hd_ranks *held; /* grows as notes arrive, in their order; `size` is 0 until one tells it */

    int feed; /* -1 if there is none */
    hd_inlet *note_pipe, *streams[2];
    GString *output[2]; /* stdout and stderr that are yet to be shown */
    bool muted;         /* further output is dropped */
} hd_held_job;

hd_held_job *hd_held_job_start(const hd_job_plan *plan, GError **error);

/* Learns from the running launcher how to reach other hosts, unless `wanted` says it. */
bool hd_held_job_find_remote_shell(hd_held_job *job, const char *wanted, GError **error);

/* Lets a held process go on without a debugger. */
void hd_held_job_release(const hd_held_job *job, const hd_rank_process *process);

/* Writes to the job's stdin, or closes it if `text` is NULL. */
bool hd_held_job_feed(hd_held_job *job, const char *text, GError **error);

/* Takes in the output that the launcher has written so far. */
void hd_held_job_drain(hd_held_job *job);

/* Asks the launcher to end the job, and then kills whatever is left below heddle. */
void hd_held_job_end(hd_held_job *job);
void hd_held_job_free(hd_held_job *job);
