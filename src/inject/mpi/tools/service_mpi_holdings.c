/* MPI ends a process for most errors, so a refusal of a handle is noticed as the process fails. */
#include "inject/fault/snapshot.h"
#include "inject/mpi/state/requests.h"
#include "inject/mpi/tools/holdings.h"

/* MPICH has 262,144. */
#define LEAST_REQUESTS 200000

static bool was_making_request(void)
{
    const hd_recent_record *ring = hd_thread_self ? hd_recent_calls_if_any(hd_thread_self) : NULL;
    return ring && hd_mpi_makes_request(
                       &hd_mpi_descriptions[ring->calls[ring->latest % HD_RECENT_CALLS].function]);
}

static void process_fail(__attribute__((unused)) bool lacks_memory)
{
    hd_mpi_note_refusal();
    if (hd_mpi_requests_held < LEAST_REQUESTS || !was_making_request())
        return;
    hd_holdings_census census = {0};
    hd_mpi_count_pending_receives(&census);
    struct hd_census_row leader = hd_census_leader(&census);
    hd_shortage_save((hd_shortage_record){.resource = HD_RESOURCE_REQUEST,
                                          .held = hd_mpi_requests_held,
                                          .most = leader.count,
                                          .made_at = (hd_node_id)leader.key});
}

const hd_service hd_service_mpi_holdings = {.process_fail = process_fail};
