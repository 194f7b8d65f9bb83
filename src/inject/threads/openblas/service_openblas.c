/* Finds the threads of OpenBLAS's pool, and keeps the samples of its kernels in place. Signal-safe.
 */
#include "inject/threads/openblas/openblas.h"

#include "core/base/string_builder.h"
#include "inject/runtime/process.h"
#include "inject/sample/path.h"
#include "inject/threads/openblas/kernels.h"
#include "inject/threads/registry.h"

static void thread_create(hd_thread *child)
{
    hd_blas_learn(HD_BLAS_SERVER, child->start_routine);
}

static void thread_end(hd_thread *thread)
{
    hd_blas_request *request = hd_blas_request_of(thread);
    if (request) {
        request->run = 0;
        request->origin = 0;
    }
}

static bool find_caller(hd_thread *thread, hd_frame frame, hd_registers *registers)
{
    static hd_storage_key key = {.size = sizeof(hd_blas_kernels)};
    const hd_module *module = hd_module_by_id(hd_frame_module(frame));
    hd_blas_kernels *kernels = module && hd_library_is_openblas(hd_file_name(module->path))
                                   ? hd_thread_storage(thread, &key)
                                   : NULL;
    return kernels && hd_blas_leave_kernel(kernels, thread->stack, registers);
}

/* An address in the agent's function that the thread is known to be inside, or 0. */
static uintptr_t enclosing_function(const hd_sample *sample)
{
    const hd_blas_request *request = hd_blas_request_of(sample->thread);
    if (request && request->run && hd_registers_sp(sample->registers) < request->anchor)
        return request->run;
    uintptr_t start = sample->thread->start_routine;
    return hd_blas_role_at(start) == HD_BLAS_SERVER ? start : 0;
}

/* A walk from any other kernel in assembly may stop or go astray. If it has
 * missed the function that the thread is inside, only its first frame is believed. */
static void shape(hd_sample *sample)
{
    const hd_walk *walk = &sample->walk;
    if (walk->complete || walk->depth == 0 || sample->unwalked.frame ||
        sample->cause != HD_SAMPLE_RUNNING)
        return;
    uintptr_t enclosing = enclosing_function(sample);
    if (!enclosing)
        return;
    for (uint32_t i = 0; i < walk->depth; i++) {
        if (hd_blas_role_at(walk->frames[i].address) == hd_blas_role_at(enclosing))
            return;
    }
    hd_stack_frame kernel = walk->frames[walk->depth - 1];
    if (hd_frame_is_system(kernel.frame))
        return;
    hd_stack_frame *frames = hd_sample_splice(sample, 0, sample->depth, 3);
    if (!frames)
        return;
    frames[0] = (hd_stack_frame){
        .address = enclosing, .cfa = kernel.cfa, .frame = hd_process_frame_at(enclosing)};
    frames[1] = (hd_stack_frame){.cfa = kernel.cfa, .frame = hd_marker_frame(HD_MARKER_INCOMPLETE)};
    frames[2] = kernel;
}

const hd_service hd_service_openblas = {.thread_create = thread_create,
                                        .thread_end = thread_end,
                                        .find_caller = find_caller,
                                        .shape = shape};
