/* The launches that no wait has shown to have ended well. Repeats from one path on one stream are
 * one suspect. For any thread, outside signal handlers. */
#pragma once

#include "core/format/profile.h"
#include "inject/cuda/sink.h"

/* Counts launches, so that a wait clears only those that came before it. */
uint64_t hd_cuda_launch_count(void);

void hd_cuda_suspect(hd_node_id path, hd_cuda_queue queue);

/* A queue of its own for the launch that a thread is still in, which no other thread's wait clears.
 */
#define HD_CUDA_UNDER_WAY(tid) ((hd_cuda_queue){HD_CUDA_ANY - 1, (uint32_t)(tid)})

/* The launches in `queue`, among the first `launch_count`, have ended well. */
void hd_cuda_acquit(hd_cuda_queue queue, uint64_t launch_count);

void hd_cuda_acquit_all(void);

/* Fills `paths` with the latest distinct suspects, and returns how many there are in all. Some may
 * have been forgotten for want of room: `is_whole` says so. */
uint32_t hd_cuda_suspects(hd_node_id *paths, uint32_t capacity, bool *is_whole);
