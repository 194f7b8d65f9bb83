/* Signal-safe. */
#include "inject/cuda/work.h"

#include "inject/cuda/calls.h"
#include "inject/cuda/launches.h"
#include "inject/runtime/process.h"
#include "inject/sample/metrics.h"
#include "inject/sample/path.h"

static const hd_marker markers[] = {[HD_CUDA_COPY_TO_DEVICE] = HD_MARKER_COPY_TO_DEVICE,
                                    [HD_CUDA_COPY_TO_HOST] = HD_MARKER_COPY_TO_HOST,
                                    [HD_CUDA_COPY_ON_DEVICE] = HD_MARKER_COPY_ON_DEVICE,
                                    [HD_CUDA_COPY_ON_HOST] = HD_MARKER_COPY_ON_HOST,
                                    [HD_CUDA_COPY_TO_PEER] = HD_MARKER_COPY_TO_PEER,
                                    [HD_CUDA_FILL] = HD_MARKER_FILL};

static hd_table table;
static _Atomic uint64_t latest_end_ns;
static atomic_bool has_checked_call;

void hd_cuda_work_reset(void)
{
    hd_table_init(&table, hd_process_segment(), HD_KIND_CUDA, HD_OWNER_PROCESS,
                  sizeof(hd_cuda_record), 1);
    latest_end_ns = 0;
    has_checked_call = false;
}

hd_cuda_record *hd_cuda_process_record(void)
{
    static hd_cuda_record unsaved;
    hd_cuda_record *record = hd_table_reach(&table, 0);
    return record ? record : &unsaved;
}

void hd_cuda_note_checked_call(void)
{
    if (!has_checked_call && !atomic_exchange(&has_checked_call, true))
        hd_cuda_process_record()->flags |= HD_CUDA_CALL_CHECKED;
}

hd_node_id hd_cuda_kernel_path(hd_node_id launch, const char *kernel)
{
    return kernel && *kernel ? hd_tree_child(hd_process_tree(), launch,
                                             hd_process_named_frame(HD_FRAME_GPU_KERNEL, kernel))
                             : hd_path_marker(launch, HD_MARKER_KERNEL);
}

static hd_cuda_history *history_at(uint32_t number)
{
    hd_cuda_caller *caller = hd_cuda_caller_of(hd_thread_at(number));
    return caller ? caller->history : NULL;
}

/* Returns how long the threads waited for it. */
static uint64_t compare_with_threads(hd_cuda_work work)
{
    if (work.is_in_graph)
        work.queue.stream = hd_cuda_graph_stream(work.correlation);
    uint64_t waited_ns = 0, latest_ns = latest_end_ns;
    for (uint32_t number = 0; number < hd_thread_count(); number++) {
        hd_cuda_history *history = history_at(number);
        waited_ns += history ? hd_cuda_history_meet(history, &work) : 0;
    }
    while (latest_ns < work.end_ns &&
           !atomic_compare_exchange_weak(&latest_end_ns, &latest_ns, work.end_ns))
        continue;
    return waited_ns;
}

void hd_cuda_add_work(const hd_cuda_work *work)
{
    bool is_timed = work->start_ns > 0 && work->end_ns >= work->start_ns;
    uint64_t waited_ns = is_timed ? compare_with_threads(*work) : 0;
    hd_node_id launch;
    if (!hd_cuda_launch_find(work->correlation, &launch)) {
        hd_cuda_process_record()->unplaced++;
        launch = hd_path_marker(HD_NODE_ROOT, HD_MARKER_UNKNOWN_LAUNCH);
    }
    if (launch == HD_CUDA_PAUSED)
        return;

    bool is_kernel = work->kind == HD_CUDA_KERNEL;
    hd_node_id path = is_kernel ? hd_cuda_kernel_path(launch, work->kernel)
                                : hd_path_marker(launch, markers[work->kind]);
    hd_metric_add(is_kernel ? &hd_metric_launches : &hd_metric_copies, path, 1);
    if (work->bytes)
        hd_metric_add(&hd_metric_copied, path, work->bytes);
    if (waited_ns)
        hd_metric_add(&hd_metric_gpu_wait, path, waited_ns);
    if (is_timed)
        hd_metric_add(&hd_metric_gpu, path, work->end_ns - work->start_ns);
    else
        hd_cuda_process_record()->untimed++;
}

void hd_cuda_blame_idleness(bool has_all_work)
{
    uint64_t until_ns = latest_end_ns;
    for (uint32_t number = 0; until_ns && number < hd_thread_count(); number++) {
        hd_cuda_history *history = history_at(number);
        if (history)
            hd_cuda_history_blame(history, has_all_work ? UINT64_MAX : until_ns);
    }
}
