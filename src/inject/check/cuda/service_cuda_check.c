/* `--check cuda`: follows the calls that the CUDA agent sees. */
#include "core/unwind/module_table.h"
#include "inject/check/cuda/callers.h"
#include "inject/check/cuda/device_memory.h"
#include "inject/check/cuda/errors.h"
#include "inject/check/cuda/shared_runtime.h"
#include "inject/check/cuda/suspects.h"
#include "inject/check/faults.h"
#include "inject/cuda/calls.h"
#include "inject/cuda/work.h"
#include "inject/runtime/process.h"
#include "inject/runtime/service.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

static bool watches_shared_runtime;
static atomic_bool has_stopped, is_inherited;

static _Thread_local uint64_t launches_before_call;
/* A launch into a stream that is being captured only adds to a graph. */
static _Thread_local uint32_t open_captures;

static hd_node_id launch_path(hd_cuda_caller *self, const char *kernel)
{
    hd_node_id path = hd_cuda_call_path(self);
    return kernel ? hd_cuda_kernel_path(path, kernel) : path;
}

static bool waits_for_own_kernel(const hd_cuda_caller *self)
{
    return hd_cuda_launches_wait && self->function->roles & HD_CUDA_LAUNCHES_KERNEL &&
           !open_captures;
}

/* Both count from the call's start: before it returns, another thread may be given the address that
 * it frees, or the error of the kernel that it waits for. */
static void enter(hd_cuda_caller *self, const hd_cuda_entry *entry)
{
    hd_cuda_note_checked_call();
    launches_before_call = hd_cuda_launch_count();
    if (entry->freed)
        hd_cuda_memory_remove(entry->freed);
    if (waits_for_own_kernel(self))
        hd_cuda_suspect(launch_path(self, entry->kernel), HD_CUDA_UNDER_WAY(hd_thread_self->tid));
}

static void follow_success(hd_cuda_caller *self, const hd_cuda_outcome *outcome)
{
    unsigned roles = self->function->roles;
    if (outcome->has_drained ||
        (waits_for_own_kernel(self) && outcome->queue.stream != HD_CUDA_ANY))
        hd_cuda_acquit(outcome->queue, launches_before_call);
    else if (roles & HD_CUDA_LAUNCHES && !open_captures && !waits_for_own_kernel(self))
        hd_cuda_suspect(launch_path(self, outcome->kernel), outcome->queue);
    /* What a graph allocates, the graph may free. */
    if (outcome->address && !open_captures &&
        hd_cuda_author_of(hd_cuda_call_path(self)) == HD_CUDA_BY_PROGRAM)
        hd_cuda_memory_add(outcome->address, outcome->size, hd_cuda_call_path(self));
    if (roles & HD_CUDA_BEGINS_CAPTURE)
        open_captures++;
    if (roles & HD_CUDA_ENDS_CONTEXT)
        hd_cuda_forget_kernel_fault();
}

static void follow_failure(hd_cuda_caller *self, const hd_cuda_outcome *outcome)
{
    if (!hd_cuda_is_fault(self->function->name, outcome->result))
        return;
    hd_cuda_report(&(hd_cuda_failure){
        .function = self->function->name,
        .result = outcome->result,
        .name = outcome->error_name,
        .meaning = outcome->error_meaning,
        .path = hd_cuda_call_path(self),
        .kernel = waits_for_own_kernel(self) ? launch_path(self, outcome->kernel) : HD_NODE_ROOT});
}

static void leave(hd_cuda_caller *self, const hd_cuda_outcome *outcome)
{
    if (self->function->roles & HD_CUDA_ENDS_CAPTURE && open_captures)
        open_captures--;
    if (outcome->result == 0)
        follow_success(self, outcome);
    else
        follow_failure(self, outcome);
    if (waits_for_own_kernel(self))
        hd_cuda_acquit(HD_CUDA_UNDER_WAY(hd_thread_self->tid), UINT64_MAX);
}

static void stop(void)
{
    has_stopped = true;
    hd_cuda_acquit_all(); /* or one would be blamed for a later launch, which is not seen */
    if (!watches_shared_runtime)
        hd_check_turn_off(HD_CHECK_CUDA);
}

static void process_start(bool forked)
{
    static const hd_cuda_observer observer = {enter, leave, stop};
    if (!hd_check_on(HD_CHECK_CUDA))
        return;
    if (forked) {
        /* If CUDA had started, the tables are the parent's, and no call will be seen. */
        is_inherited = hd_cuda_has_started();
        return;
    }
    const char *blocking = getenv(HD_VARIABLE_CUDA_BLOCKING);
    hd_cuda_launches_wait = blocking && strcmp(blocking, "1") == 0;
    hd_cuda_observed_by = &observer;
    watches_shared_runtime = hd_cuda_watch_shared_runtime();
    const hd_module *program = hd_module_find(getauxval(AT_ENTRY));
    if (program)
        hd_cuda_process_record()->checked_program = hd_process_text(program->path);
}

/* The merge looks among them for CUDA that went unseen. */
static void describe_all_modules(void)
{
    hd_modules_refresh();
    for (uint32_t id = 1; hd_module_by_id(id); id++)
        hd_process_describe_module(hd_frame_make(id, 0));
}

/* After a kernel's fault every free fails, so the program cannot be blamed for leaks. */
static void process_end(hd_ending ending)
{
    if (hd_cuda_observed_by && !(hd_cuda_process_record()->flags & HD_CUDA_CALL_CHECKED))
        describe_all_modules();
    if (ending == HD_ENDING_EXIT && hd_check_on(HD_CHECK_CUDA) && !has_stopped && !is_inherited &&
        !hd_cuda_kernel_has_faulted())
        hd_cuda_memory_report();
}

const hd_service hd_service_cuda_check = {.process_start = process_start,
                                          .process_end = process_end};
