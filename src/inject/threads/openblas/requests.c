/* Wraps the functions through which OpenBLAS hands jobs to its pool, to know who asked. The library
 * calls them by their exported names. */
#include "inject/threads/openblas/openblas.h"

#include "inject/threads/binding.h"
#include "inject/threads/origin.h"

HD_EXPORT int exec_blas(long jobs, void *queue);
HD_EXPORT int exec_blas_async(long position, void *queue);
HD_EXPORT int exec_blas_async_wait(long jobs, void *queue);

typedef int queue_function(long number, void *queue);

/* In the order of their roles. */
static const char *const names[] = {"exec_blas", "exec_blas_async", "exec_blas_async_wait", NULL};

static bool can_follow(const char *file_name, __attribute__((unused)) void *library)
{
    return hd_library_is_openblas(file_name);
}

static hd_runtime runtime = {.names = names,
                             .stems = (const char *const[]){NULL},
                             .can_follow = can_follow,
                             .calls_itself = true};

typedef struct {
    queue_function *real;
    hd_blas_request *request; /* NULL if the call is not followed, or is part of exec_blas */
} bound_call;

static bound_call bind(hd_blas_role role, void *caller, uintptr_t anchor)
{
    const hd_binding *blas = hd_bind(&runtime, (uintptr_t)caller, NULL);
    bound_call call = {(queue_function *)blas->functions[role - HD_BLAS_RUN], NULL};
    if (!blas->is_followed || !hd_thread_self)
        return call;
    hd_blas_learn(role, (uintptr_t)call.real);
    hd_blas_request *request = hd_blas_provide_request(hd_thread_self);
    /* An anchor that is not further out was left behind by a longjmp. */
    if (request && (!request->run || request->anchor <= anchor)) {
        request->run = 0;
        call.request = request;
    }
    return call;
}

#define BIND(role) bind(role, __builtin_return_address(0), (uintptr_t)__builtin_frame_address(0))

int exec_blas(long jobs, void *queue)
{
    bound_call call = BIND(HD_BLAS_RUN);
    hd_blas_request *request = call.request;
    /* What a job itself hands out belongs to the same call as that job. */
    if (!request || hd_blas_role_at(hd_thread_self->start_routine) == HD_BLAS_SERVER)
        return call.real(jobs, queue);
    request->origin = hd_origin_here_for_good();
    request->anchor = (uintptr_t)__builtin_frame_address(0);
    request->run = (uintptr_t)call.real;
    int result = call.real(jobs, queue);
    request->run = 0;
    request->origin = 0;
    return result;
}

int exec_blas_async(long position, void *queue)
{
    bound_call call = BIND(HD_BLAS_START);
    if (call.request)
        call.request->origin = hd_origin_here_for_good();
    return call.real(position, queue);
}

int exec_blas_async_wait(long jobs, void *queue)
{
    bound_call call = BIND(HD_BLAS_WAIT);
    int result = call.real(jobs, queue);
    if (call.request)
        call.request->origin = 0;
    return result;
}
