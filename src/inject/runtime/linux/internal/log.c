/* The events of a measured process's life, for the log. */
#include "inject/runtime/linux/internal/internal.h"

#include "inject/runtime/process.h"
#include "inject/runtime/thread.h"

HD_WRAP(bool, hd_process_open, const hd_segment_header *identity, const char *live_folder)
{
    bool opened = __real_hd_process_open(identity, live_folder);
    hd_internal_log(opened ? "segment" : "no-segment", "of rank", identity->rank);
    return opened;
}

HD_WRAP(void, hd_process_notice, const char *const *parts)
{
    for (int part = 0; parts[part]; part++)
        hd_internal_log("notice", parts[part], part);
    __real_hd_process_notice(parts);
}

HD_WRAP(hd_thread *, hd_thread_claim, uintptr_t start_routine)
{
    hd_thread *thread = __real_hd_thread_claim(start_routine);
    hd_internal_log("thread", "number", thread ? (int64_t)thread->number : -1);
    return thread;
}

HD_WRAP(int, hd_precise_clock_open, int tid, uint64_t period_ns)
{
    int clock = __real_hd_precise_clock_open(tid, period_ns);
    hd_internal_log("clock", "precise", clock);
    return clock;
}

HD_WRAP(void, hd_precise_clock_set, int clock, uint64_t period_ns)
{
    hd_internal_log("period", "in nanoseconds", (int64_t)period_ns);
    __real_hd_precise_clock_set(clock, period_ns);
}

HD_WRAP(int, hd_coarse_clock_open, int tid, uint64_t period_ns)
{
    int clock = __real_hd_coarse_clock_open(tid, period_ns);
    hd_internal_log("clock", "coarse", clock);
    return clock;
}

HD_WRAP(void, hd_checkpointer_end, hd_ending ending, int signal)
{
    hd_internal_log("end", "with signal", signal);
    __real_hd_checkpointer_end(ending, signal);
}
