#include "host/attach/find/process_table.h"

#define PATIENCE (2 * G_TIME_SPAN_SECOND)
#define POLL_INTERVAL (5 * G_TIME_SPAN_MILLISECOND)
#define MPIR_NULL 0

/* MPIR_PROCDESC, with the starter's addresses. */
typedef struct {
    uint64_t host_name, executable_name;
    int32_t pid;
} process_description;

bool hd_mpir_is_starter(hd_variables *variables, pid_t pid)
{
    g_autoptr(hd_target) target = hd_target_open(pid, NULL);
    return target && hd_variable_address(variables, target, "MPIR_proctable");
}

/* A starter fills its table, sets its state, and then calls MPIR_Breakpoint. The state tells that
 * without planting a trap, which would kill the starter if heddle died. */
static bool has_reached_breakpoint(hd_variables *variables, hd_target *starter)
{
    int32_t state;
    return !hd_variable_read(variables, starter, "MPIR_debug_state", &state, sizeof state) ||
           state != MPIR_NULL;
}

void hd_mpir_await_breakpoint(hd_variables *variables, pid_t starter)
{
    g_autoptr(hd_target) target = hd_target_open(starter, NULL);
    int32_t debugged;
    if (!target ||
        !hd_variable_read(variables, target, "MPIR_being_debugged", &debugged, sizeof debugged) ||
        !debugged)
        return;
    gint64 deadline = g_get_monotonic_time() + PATIENCE;
    while (!has_reached_breakpoint(variables, target) && g_get_monotonic_time() < deadline)
        g_usleep(POLL_INTERVAL);
}

bool hd_mpir_read_table(hd_variables *variables, pid_t starter, GPtrArray *processes)
{
    g_autoptr(hd_target) target = hd_target_open(starter, NULL);
    uint64_t table;
    int32_t size;
    if (!target || !has_reached_breakpoint(variables, target) ||
        !hd_variable_read(variables, target, "MPIR_proctable", &table, sizeof table) ||
        !hd_variable_read(variables, target, "MPIR_proctable_size", &size, sizeof size))
        return false;
    process_description row;
    for (int32_t rank = 0;
         rank < size && hd_target_read(target, table + rank * sizeof row, &row, sizeof row);
         rank++) {
        g_autofree char *host = hd_target_read_string(target, row.host_name);
        if (host && row.pid > 0)
            hd_rank_processes_add(processes, rank, row.pid, host);
    }
    return processes->len > 0;
}
