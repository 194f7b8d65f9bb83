/* Goes through a run's folder with the workers, each taking some of the hosts' subfolders. */
#pragma once

#include "core/format/segment.h"
#include "host/merge/workers.h"
#include "host/util/error.h"

/* `header` lacks its `parts`, and is NULL for a file that does not start with a whole one. */
typedef void hd_checkpoint_visitor(const char *path, const hd_segment_header *header,
                                   void *context);

/* Fails if any folder or file could not be read. */
bool hd_list_checkpoints(const hd_worker_pool *pool, const char *folder,
                         hd_checkpoint_visitor *visit, void *context, GError **error);
extern const hd_task hd_task_list;

typedef void hd_subfolder_work(const char *path, GByteArray *findings);

/* Has `work` done on each entry of `folder` that starts with `prefix`, and returns all findings.
 * The task's helpers call hd_help_with_subfolders with the same `work`. NULL if `folder` cannot be
 * read. */
GByteArray *hd_share_subfolders(const hd_worker_pool *pool, const hd_task *task, const char *folder,
                                const char *prefix, hd_subfolder_work *work, GError **error);
void hd_help_with_subfolders(hd_workers *workers, hd_subfolder_work *work);
