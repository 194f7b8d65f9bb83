/* A snapshot request asks every process of a launch, on any host, to save where its threads are. It
 * goes through files in the run's folder. Signal-safe. */
#pragma once

#include "core/format/launch_note.h"
#include "core/job/run_folder.h"

#include <stdbool.h>
#include <stddef.h>

/* Set where each rank has a heddle of its own, which must report a crash before the launcher ends
 * the job. */
#define HD_VARIABLE_HOLD "HEDDLE_HOLD_CRASH"

typedef enum {
    HD_REQUEST_DEATH = 1, /* a process is dying */
    HD_REQUEST_LOOK,      /* the job may be stuck */
    HD_REQUEST_END,       /* it is, and every process is to end */
} hd_request_reason;

typedef struct {
    uint64_t token; /* the caller's time since 1970; 0 for no call */
    uint32_t reason;
    hd_launch_tag launch; /* whose processes are called; may be HD_ALL_LAUNCHES */
} hd_snapshot_request;

static inline bool hd_snapshot_request_reaches(hd_snapshot_request call, hd_launch_tag launch)
{
    return call.launch == HD_ALL_LAUNCHES || call.launch == launch;
}

/* The content of HD_FILE_HELD while a failed process waits; emptying the file lets it go. */
typedef struct {
    int32_t pid, rank;
    char host[68];
    hd_launch_tag launch;
} hd_held;

/* Small files of the folder, whole or not at all. `name` may have folders before it, of which
 * writing makes the last. */
bool hd_note_write(const char *folder, const char *name, const void *bytes, size_t size);
bool hd_note_read(const char *folder, const char *name, void *bytes, size_t size);
void hd_note_remove(const char *folder, const char *name);

/* "<within>/on-<host>/@<pid>-<start>.<launch>": no folder has a file for each rank. */
#define HD_NOTE_NAME_BYTES 128
void hd_note_name(const char *within, const hd_segment_header *process, char *name);

/* Visits each note below `within` whose name starts with @, by its path from `within`. */
void hd_note_each(const char *within, void (*visit)(const char *name, void *context),
                  void *context);

/* How often each host listens: more seldom in a large job, to spare the file server. */
uint64_t hd_snapshot_request_interval_ns(int32_t ranks);

/* Deaths that follow a death's call this closely are its consequences. */
#define HD_AFTERMATH_NS 10000000000ULL

/* Forgets the answers to earlier calls. In the aftermath of a death, another joins its call. */
hd_snapshot_request hd_snapshot_request_make(const char *folder, hd_request_reason reason,
                                             hd_launch_tag launch);

/* Returns once `expected` processes have answered, or no more seem to. If the call of another
 * launch has taken this one's place meanwhile, it is made again. */
void hd_snapshot_request_await(const char *folder, hd_snapshot_request call, int32_t expected,
                               uint64_t patience_ns);
