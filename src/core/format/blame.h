/* How a profile says who kept threads waiting. For both sides.
 *
 * A thread that waits for other threads of its process is charged time in HD_STATE_IDLE, whether
 * it spins or sleeps. The same time is charged once more, as `idle_ns`, to the paths that caused
 * the wait. So in each process the sum of `idle_ns` is the sum of the time in HD_STATE_IDLE.
 *
 * The last frame of the logical path tells the kinds apart:
 *
 *   path;[holding a lock]      has `idle_ns` and no time: others waited for a lock that `path`
 * held. any other path             with `idle_ns`: it ran, slept or was in MPI while threads of its
 *                              team had no work. That is serial code or imbalance.
 *   path;[waiting for a lock]  has time in HD_STATE_IDLE: `path` wanted a lock.
 *   path;[idle]                has time in HD_STATE_IDLE: a barrier, join or condition, or a search
 *                              for work. A pool's thread between jobs has the path "[idle]" alone.
 *   path;[runtime]             has time in HD_STATE_OVERHEAD: `path` made or scheduled work.
 *
 * Each is a frame of HD_MODULE_MARKER. */
#pragma once

#define HD_MARKER_LOCK_HELD "[holding a lock]"
#define HD_MARKER_LOCK_WAIT "[waiting for a lock]"
#define HD_MARKER_IDLE "[idle]"
#define HD_MARKER_OVERHEAD "[runtime]"

/* Time in heddle's own wrappers. It is in HD_STATE_OVERHEAD too, but no fault of the program. */
#define HD_MARKER_OWN "[heddle]"

/* Time whose place is unknown, and below that the part known to have been spent in the kernel. */
#define HD_MARKER_UNSAMPLED "[not sampled]"
#define HD_MARKER_KERNEL "[kernel]"

/* The first frame of a sample that kept its physical path, because it caught a runtime between two
 * states. */
#define HD_MARKER_UNRESOLVED "[unresolved]"
