/* What the sampler can do on this machine. Each thing is tried, not inferred. */
#include "core/base/attributes.h"
#include "core/os/task.h"
#include "core/os/ticker.h"
#include "host/info/fact.h"
#include "host/report/json.h"
#include "host/run/system.h"

#include <math.h>
#include <time.h>

static gpointer try_own_descriptors(G_GNUC_UNUSED gpointer unused)
{
    return GINT_TO_POINTER(hd_os_leave_descriptors());
}

static char *perf_obstacle(void)
{
    int clock = hd_precise_clock_open(hd_os_tid(), HD_SECOND);
    if (clock < 0)
        return g_strdup_printf("perf events are refused (%s)", g_strerror(-clock));
    hd_precise_clock_close(clock);
    if (!g_thread_join(g_thread_new("probe", try_own_descriptors, NULL)))
        return g_strdup("close_range and unshare are refused, and perf events need one of them");
    return NULL;
}

void hd_add_sampling_facts(hd_info *info)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    long tick_hertz = lround(1e9 / (double)tick.tv_nsec);
    g_autofree char *obstacle = perf_obstacle();
    json_object_set_new(info->json, "sampling",
                        json_pack("{sssIso}", "clock", obstacle ? "timer" : "perf", "timer_hertz",
                                  (json_int_t)tick_hertz, "obstacle", hd_json_text(obstacle)));
    if (obstacle)
        hd_info_line(info, "sampling",
                     "%s.\nheddle will use the CPU timer, at most %ld times a second.\n"
                     "For more, set kernel.perf_event_paranoid to 2 or less, and in a\n"
                     "container allow perf_event_open.",
                     obstacle, tick_hertz);
    else
        hd_info_line(
            info, "sampling", "perf events are allowed, so any rate works.%s",
            hd_coarse_clock_sees_kernel()
                ? ""
                : "\nThis kernel shows the place of its own time only in MPI, reads, writes and\n"
                  "yields. The rest, such as page faults, will be [not sampled] > [kernel].");

    uintptr_t pc, sp;
    bool sees_sleep = hd_os_thread_position(hd_os_tid(), &pc, &sp) != HD_TASK_HIDDEN;
    json_object_set_new(info->json, "blocked_threads", json_boolean(sees_sleep));
    hd_info_line(info, "blocked time", "%s",
                 sees_sleep ? "/proc shows where threads sleep, so it is charged to their paths."
                            : "/proc does not show where threads sleep; it will be [not sampled].");
}

void hd_add_symbol_facts(hd_info *info)
{
    const char *servers = g_getenv("DEBUGINFOD_URLS");
    bool has_servers = servers && *servers;
    json_object_set_new(info->json, "debuginfod", json_boolean(has_servers));
    hd_info_line(info, "symbols", "from each binary and its separate debug file%s",
                 has_servers ? ", then from debuginfod."
                             : ".\nSet DEBUGINFOD_URLS to fetch missing ones.");
}
