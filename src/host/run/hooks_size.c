/* Learns the number of ranks from the program's MPI, where the launcher does not give it. */
#include "core/job/run_folder.h"
#include "core/job/snapshot_request.h"
#include "host/run/hooks.h"

static void learn(hd_launch *launch)
{
    int32_t ranks;
    if (launch->is_rank && launch->placement.ranks == 0 &&
        hd_note_read(launch->folder, HD_FILE_SIZE, &ranks, sizeof ranks) &&
        ranks > launch->placement.rank)
        launch->placement.ranks = ranks;
}

/* The other hooks spare the file server once they know the number. These looks grow rarer. */
static void watch(hd_launch *launch)
{
    static unsigned watches, due = 1;
    if (++watches < due)
        return;
    due += due / 2 + 1;
    learn(launch);
}

const hd_run_hooks hd_hooks_size = {.watch = watch, .finish = learn};
