#include "host/cuda/gpu_losses.h"

#include "host/store/steps.h"

void hd_gpu_losses_write(hd_writer *writer, uint32_t step, int32_t rank, hd_gpu_losses losses)
{
    HD_WRITE_ROW(writer, "gpu_losses", HD_INT(rank), HD_INT(losses.dropped), HD_INT(losses.untimed),
                 HD_INT(losses.unplaced), HD_INT(step));
}

typedef struct {
    const hd_rank_set *ranks;
    hd_gpu_losses sums;
    bool has_any;
} reading;

static bool read_row(sqlite3_stmt *row, void *context)
{
    reading *read = context;
    if (read->ranks && !hd_rank_set_contains(read->ranks, sqlite3_column_int(row, 0)))
        return true;
    read->has_any = true;
    read->sums.dropped += hd_column_count(row, 1);
    read->sums.untimed += hd_column_count(row, 2);
    read->sums.unplaced += hd_column_count(row, 3);
    return true;
}

bool hd_gpu_losses_read(hd_recording *recording, const hd_rank_set *ranks, hd_gpu_losses *sums)
{
    reading read = {.ranks = ranks};
    hd_each_row_of_steps(
        recording, "SELECT rank, dropped, untimed, unplaced FROM gpu_losses WHERE" HD_IN_STEPS,
        read_row, &read);
    *sums = read.sums;
    return read.has_any;
}
