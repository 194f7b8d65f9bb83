/* The call path of each recent launch or copy, kept until its record arrives. Lock-free, and of a
 * fixed size: a launch is forgotten after some 100,000 later ones. */
#pragma once

#include "core/format/profile.h"

#include <stdbool.h>

/* In place of a launch's path: its work is not charged. */
#define HD_CUDA_PAUSED UINT32_MAX

/* False when out of memory. */
bool hd_cuda_launches_start(void);

void hd_cuda_launch_note(uint32_t correlation, hd_node_id path);

/* The launch stays, since that of a graph has many records. */
bool hd_cuda_launch_find(uint32_t correlation, hd_node_id *path);

/* The stream into which a recent graph was launched; HD_CUDA_ANY if that is not known. */
void hd_cuda_graph_note(uint32_t correlation, uint32_t stream);
uint32_t hd_cuda_graph_stream(uint32_t correlation);
