/* The processes of a run, and the checkpoints that each has left. */
#pragma once

#include "host/merge/index_entry.h"
#include "host/merge/workers.h"

typedef enum {
    HD_JOB_OVER,
    HD_JOB_RUNNING,
    HD_JOB_UNKNOWN, /* nothing shows that it runs, and nothing proves that it is over */
} hd_job_state;

typedef struct {
    GPtrArray *entries;  /* hd_index_entry, by step, rank and start; those with no rank last */
    uint32_t unreadable; /* files that do not even say whose they are */
    GPtrArray *hosts_of_unreadable; /* where such a file is all that a process has left */
    bool has_living;                /* a process of the run is alive on this host */
    bool has_unsaved;               /* a dead process's data is in its live segment alone */
    const hd_worker_pool *pool;     /* who gathered it, and will merge it */
    GError *failure; /* something could not be read, so the entries may be incomplete */

    /* The caller may know better than these defaults: a job that is over, and this host alone. */
    hd_job_state state;
    GHashTable *hosts_in_sight; /* a set of those whose live segments have been looked for */
} hd_checkpoint_index;

/* First saves the run's dead segments on this host into `folder`. It waits a moment for processes
 * that are still alive, since a launcher can return before the ranks that it killed are gone.
 * `live_folders` ends with NULL; hd_checkpoint_index_gather looks in this process's own. */
hd_checkpoint_index *hd_checkpoint_index_gather(const char *folder, uint64_t run_id);
hd_checkpoint_index *hd_checkpoint_index_gather_by(const hd_worker_pool *pool, const char *folder,
                                                   uint64_t run_id,
                                                   const char *const *live_folders);

/* Only saves those segments. */
void hd_checkpoint_index_save(const char *folder, uint64_t run_id);

void hd_checkpoint_index_free(hd_checkpoint_index *checkpoints);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_checkpoint_index, hd_checkpoint_index_free)

/* An empty array that owns its entries, and may have NULL among them. */
GPtrArray *hd_index_entries_new(void);

void hd_index_entry_put(const hd_index_entry *entry, GByteArray *bytes);
hd_index_entry *hd_index_entry_take(hd_buffer *buffer);

/* The newest whole image, to be freed, and the source that it came from. NULL if there is none, and
 * also, with `error` set, if a newer one could not be read. */
hd_segment_image *hd_checkpoint_index_read(const hd_index_entry *entry,
                                           const hd_index_source **source, GError **error);

/* A running process rewrites its checkpoints, but both passes of a merge must read the same. This
 * gives each entry one source that stays as it is, with copies in the folder `scratch`. */
bool hd_checkpoint_index_pin(hd_checkpoint_index *checkpoints, const char *scratch, GError **error);

/* Has the system start reading the newest checkpoint, so that a disk works while the caller does.
 */
void hd_checkpoint_index_read_ahead(const hd_index_entry *entry);

/* Removes the live segments on this host of a run that needs them no more. */
void hd_checkpoint_index_release(const char *live_folder, uint64_t run_id);
