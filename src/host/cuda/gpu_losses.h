/* The table `gpu_losses`: a row for each process whose GPU work was profiled. */
#pragma once

#include "host/model/rank_set.h"
#include "host/store/recording.h"
#include "host/store/writer.h"

/* As in hd_cuda_record. */
typedef struct {
    uint64_t dropped, untimed, unplaced;
} hd_gpu_losses;

void hd_gpu_losses_write(hd_writer *writer, uint32_t step, int32_t rank, hd_gpu_losses losses);

/* The sums over `ranks`, or over all for NULL. False if no such process was profiled. */
bool hd_gpu_losses_read(hd_recording *recording, const hd_rank_set *ranks, hd_gpu_losses *sums);
