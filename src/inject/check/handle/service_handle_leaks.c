/* Reports the leaks of a process that never reaches MPI_Finalize. */
#include "inject/check/handle/handles.h"

static void process_fail(__attribute__((unused)) bool lacks_memory)
{
    if (!hd_check_on(HD_CHECK_HANDLE) || !hd_spin_try(&hd_handles_lock))
        return;
    hd_handles_report_piles();
    hd_spin_release(&hd_handles_lock);
}

static void process_end(hd_ending ending)
{
    if (ending != HD_ENDING_EXEC)
        process_fail(false);
}

const hd_service hd_service_handle_leaks = {.process_fail = process_fail,
                                            .process_end = process_end};
