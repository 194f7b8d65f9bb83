#include "inject/threads/tbb/proxy.h"

#include "inject/threads/activity.h"
#include "inject/threads/origin.h"

#include <string.h>

/* A running task lies at most this far up the stack from the calls with which it splits itself. */
#define SPLIT_STACK_BYTES (64 << 10)

typedef hd_tbb_task *task_function(hd_tbb_task *task, void *execution_data);

/* tbb::detail::d1::task and its table of virtual functions, in the Itanium C++ ABI. */
typedef struct {
    void (*destructors[2])(hd_tbb_task *task);
    task_function *execute, *cancel;
} task_methods;

struct hd_tbb_task {
    const task_methods *methods;
    uint64_t traits; /* set only in the runtime's own tasks */
    uint64_t reserved[6];
};

typedef struct {
    hd_tbb_task base;
    hd_tbb_task *real;
    const task_methods *real_methods; /* the real task destroys itself as it runs */
    const void *context;
    heddle_origin origin;
} proxy;

static task_function execute, cancel;
static const task_methods proxy_methods = {.execute = execute, .cancel = cancel};

static bool can_stand_for(const hd_tbb_task *task)
{
    return task && task->methods != &proxy_methods && task->traits == 0;
}

/* If the task throws, the runtime goes on to cancel the same proxy, which is then freed. */
HD_NOINLINE static hd_tbb_task *run(proxy *own, task_function *function, void *execution_data)
{
    hd_scope_mark mark;
    hd_scope_enter(&mark, (hd_scope){.origin = own->origin, .subject = own});
    hd_tbb_task *next = function(own->real, execution_data);
    hd_scope_leave(&mark);
    if (hd_activity_self)
        hd_activity_self->tasks_run++;
    /* A task may name the one to run next, which then has the same origin. */
    if (can_stand_for(next)) {
        own->real = next;
        own->real_methods = next->methods;
        return &own->base;
    }
    own->real_methods = NULL;
    hd_origin_release(own->origin);
    hd_pool_give_as(hd_own_blocks(), own);
    return next;
}

static hd_tbb_task *execute(hd_tbb_task *task, void *execution_data)
{
    proxy *own = (proxy *)task;
    return run(own, own->real->methods->execute, execution_data);
}

static hd_tbb_task *cancel(hd_tbb_task *task, void *execution_data)
{
    proxy *own = (proxy *)task;
    return run(own, own->real->methods->cancel, execution_data);
}

/* Is it start_for, start_reduce or their like? Without type information it is taken to be. */
static bool is_piece_of_loop(const task_methods *methods)
{
    const char *const *type = ((const char *const *const *)methods)[-1];
    return !type || strstr(type[1], "start_");
}

/* How a loop splits its range is not in the source, so all its pieces share one origin. */
static heddle_origin origin_for(const hd_tbb_task *task, const void *context)
{
    const hd_scope *top = hd_scope_top();
    bool in_task = top && top->origin && top->subject && !top->in_runtime &&
                   top->anchor - (uintptr_t)&top < SPLIT_STACK_BYTES;
    const proxy *maker = in_task ? top->subject : NULL;
    if (maker && maker->real_methods == task->methods && maker->context == context &&
        is_piece_of_loop(task->methods))
        return hd_origin_retain(maker->origin);
    return hd_origin_here();
}

hd_tbb_task *hd_tbb_proxy(hd_tbb_task *task, const void *context)
{
    proxy *own = hd_activity_self && can_stand_for(task)
                     ? hd_pool_take_as(hd_own_blocks(), sizeof *own)
                     : NULL;
    if (!own)
        return task;
    heddle_origin origin = origin_for(task, context);
    *own = (proxy){{.methods = &proxy_methods}, task, task->methods, context, origin};
    return &own->base;
}

hd_tbb_task *hd_tbb_real_task(hd_tbb_task *task)
{
    return task && task->methods == &proxy_methods ? ((proxy *)task)->real : task;
}
