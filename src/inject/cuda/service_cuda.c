/* The CUDA agent. It lies idle until the driver or NVTX loads the bridge, which asks for the sink.
 */
#include "core/os/clock.h"
#include "inject/annotations/regions.h"
#include "inject/cuda/calls.h"
#include "inject/cuda/frames.h"
#include "inject/cuda/functions.h"
#include "inject/cuda/handover.h"
#include "inject/cuda/launches.h"
#include "inject/cuda/work.h"
#include "inject/interpose/startup.h"
#include "inject/runtime/process.h"
#include "inject/runtime/service.h"

#include <pthread.h>

static atomic_bool is_profiling, has_all_work;
static bool is_late_child;
static void (*detach_bridge)(void);

static void give_up(const char *cause_and_cure)
{
    if (hd_process_is_measured())
        HD_NOTICE("the GPU was not profiled: ", cause_and_cure);
}

static void stop(void)
{
    is_profiling = false;
    hd_cuda_calls_stop();
    if (hd_cuda_observed_by && hd_process_is_measured()) {
        hd_cuda_process_record()->flags |= HD_CUDA_GAVE_UP;
        hd_cuda_observed_by->stop();
    }
}

/* The child has none of the driver's or CUPTI's threads, so a flush there might never return. */
static void leave_to_parent(void)
{
    is_profiling = false;
    hd_cuda_calls_stop();
    hd_cupti_settle(NULL);
}

static void hand_over(void)
{
    hd_cuda_caller *self = hd_cuda_caller_of(hd_thread_self);
    if (self)
        self->is_flushing = true;
    detach_bridge();
    if (is_profiling)
        hd_cuda_blame_idleness(false);
    stop();
    if (hd_process_is_measured())
        HD_NOTICE("the program began to use CUPTI itself, so the GPU's profile ends there.\n"
                  "To see all of it, turn the program's own profiler off.");
}

static bool greet(void)
{
    hd_cuda_process_record()->flags |= HD_CUDA_DRIVER_CALLED;
    return hd_cuda_observed_by != NULL;
}

static void settle(void (*detach)(void))
{
    detach_bridge = detach;
    hd_cupti_settle(detach ? hand_over : NULL);
}

static void start(hd_cuda_flush *flush)
{
    pthread_atfork(NULL, NULL, leave_to_parent);
    is_profiling = flush && hd_cuda_launches_start();
    if (is_profiling)
        hd_cuda_process_record()->flags |= HD_CUDA_PROFILED;
    else if (flush)
        give_up("heddle ran out of memory.");
    hd_cuda_calls_start(is_profiling ? flush : NULL);
}

/* A signal's handler or a stream's callback may exit. A flush would then wait for a lock that this
 * thread holds, or for this very thread. */
static bool is_inside_cuda(hd_thread *thread)
{
    const hd_cuda_caller *caller = hd_cuda_caller_of(thread);
    return (caller && caller->function) ||
           (thread &&
            (hd_cuda_is_driver_code(thread->start_routine) || hd_cuda_driver_is_on_stack(thread)));
}

static void finish(void)
{
    if (!is_profiling || !hd_process_owns_segment())
        return;
    if (is_inside_cuda(hd_thread_self))
        HD_NOTICE("the program exited from inside CUDA, so the GPU's latest work may be missing.\n"
                  "To keep it, exit outside signal handlers and stream callbacks.");
    else
        has_all_work = hd_cuda_flush_now(true);
}

static void add_work(const hd_cuda_work *work)
{
    if (is_profiling)
        hd_cuda_add_work(work);
}

static void add_dropped(uint64_t count)
{
    if (is_profiling)
        hd_cuda_process_record()->dropped += count;
}

static void begin_region(const char *name)
{
    if (hd_thread_self)
        hd_region_begin(hd_thread_self, name);
}

static void end_region(void)
{
    if (hd_thread_self)
        hd_region_end(hd_thread_self);
}

HD_EXPORT const hd_cuda_sink *heddle_cuda_sink(void)
{
    static const hd_cuda_sink sink = {.now_ns = hd_os_now_ns,
                                      .describe = hd_cuda_describe,
                                      .greet = greet,
                                      .claim = hd_cupti_claim,
                                      .settle = settle,
                                      .start = start,
                                      .stop = stop,
                                      .finish = finish,
                                      .give_up = give_up,
                                      .enter = hd_cuda_enter,
                                      .leave = hd_cuda_leave,
                                      .add_work = add_work,
                                      .add_dropped = add_dropped,
                                      .begin_region = begin_region,
                                      .end_region = end_region};
    hd_start_once(); /* other libraries' constructors may run before heddle's */
    return hd_process_is_measured() ? &sink : NULL;
}

static void process_start(bool forked)
{
    hd_cuda_work_reset();
    hd_cupti_watch_lookups();
    is_late_child = forked && hd_cuda_has_started();
}

static void process_end(hd_ending ending)
{
    if (is_profiling)
        hd_cuda_blame_idleness(has_all_work);
    if (is_late_child && ending != HD_ENDING_EXEC)
        HD_NOTICE("a process forked after CUDA had started, so its child has a CPU profile alone.\n"
                  "CUDA does not work in such a child: fork before the first CUDA call.");
}

/* The driver's threads sleep through the run, as those of MPI do. */
static void thread_create(hd_thread *child)
{
    if (hd_cuda_is_driver_code(child->start_routine)) {
        child->record->flags |= HD_THREAD_MPI_HELPER;
        hd_cuda_process_record()->flags |= HD_CUDA_DRIVER_STARTED;
    }
}

/* The threads that use the device share the blame for its idleness. What a thread still owes at
 * the exit was not spent at that moment. */
static void charge(hd_thread *thread, hd_charge *charged)
{
    const hd_cuda_caller *caller = hd_cuda_caller_of(thread);
    if (!caller || !caller->feeds_device || !caller->history || charged->time_ns == 0 ||
        has_all_work)
        return;
    uint32_t feeders = hd_cuda_feeder_count();
    hd_cuda_sample_add(caller->history, hd_os_now_ns(), charged->place.path,
                       charged->time_ns / HD_MAX(feeders, 1));
}

static void tick(__attribute__((unused)) uint64_t elapsed_ns)
{
    if (is_profiling)
        hd_cuda_blame_idleness(false);
}

const hd_service hd_service_cuda = {.process_start = process_start,
                                    .process_end = process_end,
                                    .thread_create = thread_create,
                                    .thread_end = hd_cuda_thread_end,
                                    .shape = hd_cuda_shape,
                                    .charge = charge,
                                    .tick = tick};
