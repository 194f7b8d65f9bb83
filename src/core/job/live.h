/* The files that hold this host's live segments. Signal-safe.
 * A process holds a lock on its file for as long as it lives, so a free lock means a dead owner. */
#pragma once

#include "core/format/mailbox.h"

#include <stdbool.h>
#include <stddef.h>

/* Names another node-local folder for live segments. */
#define HD_VARIABLE_LIVE "HEDDLE_LIVE_DIR"

/* Each function takes that variable's value, or NULL. */
const char *hd_live_folder(const char *chosen);

bool hd_live_path(const char *chosen, const hd_segment_header *identity, char *path,
                  size_t capacity);

/* Returns a new, locked file, or a negative error number. */
int hd_live_create(const char *path);

typedef struct {
    const hd_segment_header *header;
    size_t size; /* of what is mapped; a living segment may have grown beyond it */
    bool is_alive;
} hd_live_segment;

/* Calls `visit` with each segment of a run, mapped for the duration of the call. If it returns
 * true, the file is removed. Returns 0, or a negative error number if a segment may be missed. */
typedef bool hd_live_visitor(const hd_live_segment *segment, void *context);
int hd_live_each(const char *chosen, uint64_t run_id, hd_live_visitor *visit, void *context);

typedef struct {
    const hd_segment_header *header;
    hd_mailbox *mailbox;
} hd_live_mailbox;

/* Calls `visit` with the mailbox of each other process of the run and host of `own`, living or
 * dead. If that returns true, the mailbox stays mapped until it is released. */
typedef bool hd_mailbox_visitor(hd_live_mailbox found, void *context);
void hd_live_each_mailbox(const char *chosen, const hd_segment_header *own,
                          hd_mailbox_visitor *visit, void *context);
void hd_live_mailbox_release(hd_live_mailbox kept);

/* For a process of the run that is still alive: notes in the run's folder which others have been
 * killed by now, unless their launcher has begun to end them. */
void hd_live_witness_kills(const char *chosen, uint64_t run_id);

/* Turns the segments of dead processes, of any run, into checkpoints, and removes them. A segment
 * whose run's folder cannot be found is kept, unless that run's recording is seen to be finished,
 * or the process has been dead for HD_LIVE_KEPT_DAYS. */
void hd_live_sweep(const char *chosen);
#define HD_LIVE_KEPT_DAYS 7

/* A finished recording has this as SQLite's `schema_version`, where a sweep can read it without
 * SQLite. */
static inline uint32_t hd_finished_stamp(uint64_t run_id)
{
    return (uint32_t)(run_id % (1 << 29)) + (1 << 29);
}
