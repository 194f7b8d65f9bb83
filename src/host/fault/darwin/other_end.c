#include "host/fault/other_end.h"

/* The hang watch is not ported. */
hd_other_end hd_other_end_of(G_GNUC_UNUSED const GPtrArray *snapshots,
                             G_GNUC_UNUSED const hd_process_snapshot *snapshot,
                             G_GNUC_UNUSED const hd_thread_snapshot *thread)
{
    return (hd_other_end){0};
}
