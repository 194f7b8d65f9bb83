/* The folder beside a recording, REC.parts/<run id>, that holds its data until the merge. */
#pragma once

#include "core/job/run_folder.h"
#include "host/merge/workers.h"
#include "host/store/run.h"

/* An absolute path. */
char *hd_folder_of(const char *recording, uint64_t run_id);

/* The reverse; NULL for a path that is no run's folder. */
char *hd_recording_of(const char *folder);

bool hd_folder_create(const char *folder, GError **error);

/* Also removes REC.parts, if no other run uses it. */
void hd_folder_remove(const char *folder);
void hd_folder_remove_by(const hd_worker_pool *pool, const char *folder);
extern const hd_task hd_task_remove;

/* Removes those beside `folder` whose heddle was killed before its job started, or as it removed
 * them, and those that were kept for a finished recording. One with the data of an unfinished
 * recording stays: that may only have been moved. */
void hd_folder_remove_strays(const char *folder);

/* True until a removal has come to its end. */
bool hd_folder_remains(const char *folder);

/* Whoever runs or merges the job holds this lock, until it closes the returned descriptor.
 * Returns -1 if another process has it. Where the file system has no locks, everybody gets it,
 * and it may not reach other hosts. So it spares work, but proves nothing. */
int hd_folder_lock(const char *folder, bool wait);

/* How the command ended. The first to be written stays. */
typedef struct {
    int exit_status;
    uint64_t wall_ns; /* 0 when no one process saw the whole job */
} hd_outcome;
void hd_folder_write_outcome(const char *folder, hd_outcome outcome);

/* `error` is set only if there may be an outcome that could not be read. */
bool hd_folder_read_outcome(const char *folder, hd_outcome *outcome, GError **error);

/* True for the first to leave that mark. */
bool hd_folder_mark(const char *folder, const char *mark);

/* Both are false if looking fails. */
bool hd_folder_has_mark(const char *folder, const char *mark);
bool hd_folder_lacks_mark(const char *folder, const char *mark);

/* Each supervisor joins as it starts, with a record of itself. False if it has joined before. */
bool hd_folder_join(const char *folder, int32_t rank, const void *record, size_t size);
bool hd_folder_has_joined(const char *folder, int32_t rank);
void *hd_folder_read_joined(const char *folder, int32_t rank, gsize *size);

/* Is it a copy of the folder that the supervisors joined, and not that folder under any name? */
bool hd_folder_is_copy(const char *folder);

/* That of a rank calls this as it ends. True for the last of them. After an error, none will be. */
bool hd_folder_arrive(const char *folder, int32_t rank, int32_t ranks, GError **error);
