#include "host/cuda/gpu_losses.h"

#include "host/store/steps.h"

void hd_gpu_losses_write(hd_writer *writer, uint32_t step, int32_t rank, hd_gpu_losses losses)
{
    HD_WRITE_ROW(writer, "gpu_losses", HD_INT(rank), HD_INT(losses.dropped), HD_INT(losses.untimed),
                 HD_INT(losses.unplaced), HD_INT(step));
}

bool hd_gpu_losses_read(hd_recording *recording, const hd_rank_set *ranks, hd_gpu_losses *sums)
{
    bool has_any = false;
    *sums = (hd_gpu_losses){0};
    g_auto(hd_rows) rows = hd_rows_of_steps(
        recording, "SELECT rank, dropped, untimed, unplaced FROM gpu_losses WHERE" HD_IN_STEPS);
    for (sqlite3_stmt *row; (row = hd_rows_next(&rows));) {
        if (ranks && !hd_rank_set_contains(ranks, sqlite3_column_int(row, 0)))
            continue;
        has_any = true;
        sums->dropped += hd_column_count(row, 1);
        sums->untimed += hd_column_count(row, 2);
        sums->unplaced += hd_column_count(row, 3);
    }
    return has_any;
}
