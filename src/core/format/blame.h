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
 *   path;[waiting for a lock]  has time in HD_STATE_IDLE: `path` wanted a lock. If no wrapper sees
 * who holds that lock, the same path has the `idle_ns` too. It ends in libc's own frames only for a
 * lock inside libc. path;[idle]                has time in HD_STATE_IDLE: a barrier, join or
 * condition, or a search for work. A pool's thread between jobs has the path "[idle]" alone.
 *   path;[runtime]             has time in HD_STATE_OVERHEAD: `path` made or scheduled work.
 * * Other markers of frames.h say where time went that has no such cause:
 *
 *   [heddle]       heddle's own wrappers. It is in HD_STATE_OVERHEAD, but no fault of the program.
 *   [not sampled]  its place is unknown. Below it, [kernel] has what is known to be the kernel's.
 *   [unresolved]   starts a sample that kept its physical path, as its runtime was between states.
 */
#pragma once
