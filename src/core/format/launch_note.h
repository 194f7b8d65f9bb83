/* How the launches of one run are told apart, and what each launcher leaves in the run's folder.
 * Signal-safe. */
#pragma once

#include "core/format/segment.h"

/* A launcher under heddle sets this to "<id in hexadecimal>-<its process id>". The id becomes the
 * `world` of the launch's ranks. Hydra itself gives a launch no name, and no launcher tells a
 * spawned process which launch it belongs to. */
#define HD_VARIABLE_LAUNCH "HEDDLE_LAUNCH"

/* Where heddle itself was started by a launcher: that launch's world, in hexadecimal. */
#define HD_VARIABLE_OWN_WORLD "HEDDLE_OWN_WORLD"

/* In the launch's file, the launcher's arguments follow, each ended by a zero. */
typedef struct {
    uint64_t start_epoch_ns;
    uint64_t end_epoch_ns; /* 0 until the launcher exits, and for one that is killed */
    int64_t exit_status;
} hd_launch_note;

/* A short name for a launch, which its spawned processes share. */
typedef uint32_t hd_launch_tag;

#define HD_ALL_LAUNCHES ((hd_launch_tag)0)
/* The tag of a process outside the launches, or in the one that started heddle itself. */
#define HD_NO_LAUNCH ((hd_launch_tag)1)

static inline hd_launch_tag hd_launch_tag_of_id(uint64_t id)
{
    return (hd_launch_tag)id | HD_NO_LAUNCH;
}

static inline hd_launch_tag hd_launch_tag_of(const hd_segment_header *process)
{
    return process->spawned ? process->spawned : hd_launch_tag_of_id(process->world);
}
