/* What the wrappers of libgomp share. LLVM's libomp has the same names; its calls pass through. */
#pragma once

#include "inject/threads/activity.h"
#include "inject/threads/binding.h"

#define HD_GOMP_FUNCTIONS(X)                         \
    X(GOMP_barrier)                                  \
    X(GOMP_atomic_end)                               \
    X(GOMP_atomic_start)                             \
    X(GOMP_barrier_cancel)                           \
    X(GOMP_critical_end)                             \
    X(GOMP_critical_name_end)                        \
    X(GOMP_critical_name_start)                      \
    X(GOMP_critical_start)                           \
    X(GOMP_loop_end)                                 \
    X(GOMP_loop_end_cancel)                          \
    X(GOMP_ordered_start)                            \
    X(GOMP_parallel)                                 \
    X(GOMP_parallel_end)                             \
    X(GOMP_parallel_loop_dynamic)                    \
    X(GOMP_parallel_loop_dynamic_start)              \
    X(GOMP_parallel_loop_guided)                     \
    X(GOMP_parallel_loop_guided_start)               \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime) \
    X(GOMP_parallel_loop_nonmonotonic_dynamic)       \
    X(GOMP_parallel_loop_nonmonotonic_guided)        \
    X(GOMP_parallel_loop_nonmonotonic_runtime)       \
    X(GOMP_parallel_loop_runtime)                    \
    X(GOMP_parallel_loop_runtime_start)              \
    X(GOMP_parallel_loop_static)                     \
    X(GOMP_parallel_loop_static_start)               \
    X(GOMP_parallel_reductions)                      \
    X(GOMP_parallel_sections)                        \
    X(GOMP_parallel_sections_start)                  \
    X(GOMP_parallel_start)                           \
    X(GOMP_sections_end)                             \
    X(GOMP_sections_end_cancel)                      \
    X(GOMP_single_copy_end)                          \
    X(GOMP_single_copy_start)                        \
    X(GOMP_task)                                     \
    X(GOMP_taskgroup_end)                            \
    X(GOMP_taskloop)                                 \
    X(GOMP_taskloop_ull)                             \
    X(GOMP_taskwait)                                 \
    X(GOMP_taskwait_depend)                          \
    X(GOMP_workshare_task_reduction_unregister)      \
    X(omp_set_lock)                                  \
    X(omp_set_lock_)                                 \
    X(omp_set_nest_lock)                             \
    X(omp_set_nest_lock_)                            \
    X(omp_test_lock)                                 \
    X(omp_test_lock_)                                \
    X(omp_test_nest_lock)                            \
    X(omp_test_nest_lock_)                           \
    X(omp_unset_lock)                                \
    X(omp_unset_lock_)                               \
    X(omp_unset_nest_lock)                           \
    X(omp_unset_nest_lock_)                          \
    X(omp_get_max_threads)                           \
    X(omp_get_cancellation)

enum {
#define HD_GOMP_ID(name) HD_ID_##name,
    HD_GOMP_FUNCTIONS(HD_GOMP_ID)
#undef HD_GOMP_ID
    HD_GOMP_FUNCTION_COUNT
};

/* A function that the compiler has made from the body of a region or task. */
typedef void (*hd_outlined)(void *data);

const hd_binding *hd_gomp_bind(uintptr_t caller);

/* Runs a region's or task's body under its origin, or in place. */
void hd_gomp_run(const hd_binding *gomp, hd_outlined body, void *data, heddle_origin origin,
                 bool is_in_place);

static inline bool hd_gomp_is_watched(const hd_binding *gomp)
{
    return gomp->is_followed && hd_activity_self;
}

#define HD_GOMP_REAL(gomp, name) ((__typeof__(name) *)(gomp)->functions[HD_ID_##name])

/* Declares a wrapper and begins its definition. */
#define HD_GOMP_WRAPPER(type, name, ...) \
    HD_EXPORT type name(__VA_ARGS__);    \
    type name(__VA_ARGS__)
