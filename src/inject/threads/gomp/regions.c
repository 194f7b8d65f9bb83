/* Wraps the start of parallel regions, so that each thread runs the body under its origin. */
#include "inject/threads/gomp/gomp.h"

#include "inject/threads/origin.h"

typedef struct region {
    void *reductions; /* GOMP_parallel_reductions reads the first word of the data */
    const hd_binding *gomp;
    hd_outlined body;
    void *data;
    heddle_origin origin;
    bool is_in_place;
    hd_scope_mark *master_mark; /* of the call that ends with the region */

    /* Only for regions that GOMP_parallel_end ends. */
    struct region *outer;
    uint32_t nesting;
} region;

static void run_region(void *data)
{
    const region *own = data;
    uintptr_t master_anchor = (uintptr_t)own->master_mark;
    hd_gomp_run(own->gomp, own->body, own->data, own->origin, own->is_in_place);
    /* What remains of the master's call is the barrier at the end. */
    hd_scope *call = hd_scope_top();
    if (call && call->anchor == master_anchor)
        call->stance = HD_WAITS_FOR_TEAM;
}

/* `threads` is what the program asked for, or 0. */
static bool has_no_workers(const hd_binding *gomp, unsigned threads)
{
    typedef int query(void);
    query *usual = (query *)gomp->functions[HD_ID_omp_get_max_threads];
    return threads == 1 || (threads == 0 && usual && usual() == 1);
}

/* An origin costs a walk of the stack, which a team of one can do without. */
static void begin(region *own, hd_scope_mark *mark, unsigned threads)
{
    own->is_in_place = !hd_scope_top() && has_no_workers(own->gomp, threads);
    own->origin = own->is_in_place ? 0 : hd_origin_here();
    own->master_mark = mark;
    hd_scope_enter(mark, (hd_scope){.stance = HD_WORKS});
}

static void end(const region *own)
{
    hd_scope_leave(own->master_mark);
    hd_origin_release(own->origin);
}

#define UNPACK(...) __VA_ARGS__

/* The body tells which copy of libgomp is meant, even after a tail call. */
#define DEFINE_REGION(name, parameters, ...)                                     \
    HD_GOMP_WRAPPER(void, name, hd_outlined body, void *data, UNPACK parameters) \
    {                                                                            \
        const hd_binding *gomp = hd_gomp_bind((uintptr_t)body);                  \
        if (!hd_gomp_is_watched(gomp)) {                                         \
            HD_GOMP_REAL(gomp, name)(body, data, __VA_ARGS__);                   \
            return;                                                              \
        }                                                                        \
        region own = {.gomp = gomp, .body = body, .data = data};                 \
        hd_scope_mark mark;                                                      \
        begin(&own, &mark, threads);                                             \
        HD_GOMP_REAL(gomp, name)(run_region, &own, __VA_ARGS__);                 \
        end(&own);                                                               \
    }

#define DEFINE_LOOP(name)                                                                       \
    DEFINE_REGION(                                                                              \
        name, (unsigned threads, long first, long last, long step, long chunk, unsigned flags), \
        threads, first, last, step, chunk, flags)
#define DEFINE_RUNTIME_LOOP(name)                                                             \
    DEFINE_REGION(name, (unsigned threads, long first, long last, long step, unsigned flags), \
                  threads, first, last, step, flags)

DEFINE_REGION(GOMP_parallel, (unsigned threads, unsigned flags), threads, flags)
DEFINE_REGION(GOMP_parallel_sections, (unsigned threads, unsigned count, unsigned flags), threads,
              count, flags)
DEFINE_LOOP(GOMP_parallel_loop_static)
DEFINE_LOOP(GOMP_parallel_loop_dynamic)
DEFINE_LOOP(GOMP_parallel_loop_guided)
DEFINE_LOOP(GOMP_parallel_loop_nonmonotonic_dynamic)
DEFINE_LOOP(GOMP_parallel_loop_nonmonotonic_guided)
DEFINE_RUNTIME_LOOP(GOMP_parallel_loop_runtime)
DEFINE_RUNTIME_LOOP(GOMP_parallel_loop_nonmonotonic_runtime)
DEFINE_RUNTIME_LOOP(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

HD_GOMP_WRAPPER(unsigned, GOMP_parallel_reductions, hd_outlined body, void *data, unsigned threads,
                unsigned flags)
{
    const hd_binding *gomp = hd_gomp_bind((uintptr_t)body);
    if (!hd_gomp_is_watched(gomp))
        return HD_GOMP_REAL(gomp, GOMP_parallel_reductions)(body, data, threads, flags);
    region own = {.reductions = *(void **)data, .gomp = gomp, .body = body, .data = data};
    hd_scope_mark mark;
    begin(&own, &mark, threads);
    threads = HD_GOMP_REAL(gomp, GOMP_parallel_reductions)(run_region, &own, threads, flags);
    end(&own);
    return threads;
}

/* Before GCC 4.9 the master calls the body itself, between a start and GOMP_parallel_end. */
static _Thread_local region *started;
static _Thread_local uint32_t nesting;

static region *start(const hd_binding *gomp, hd_outlined body, void *data)
{
    nesting++;
    region *own = hd_gomp_is_watched(gomp) ? hd_pool_take_as(hd_own_blocks(), sizeof *own) : NULL;
    if (own) {
        *own = (region){.gomp = gomp,
                        .body = body,
                        .data = data,
                        .origin = hd_origin_here(),
                        .outer = started,
                        .nesting = nesting};
        started = own;
    }
    return own;
}

#define DEFINE_START(name, parameters, ...)                                               \
    HD_GOMP_WRAPPER(void, name, hd_outlined body, void *data, UNPACK parameters)          \
    {                                                                                     \
        const hd_binding *gomp = hd_gomp_bind((uintptr_t)body);                           \
        region *own = start(gomp, body, data);                                            \
        HD_GOMP_REAL(gomp, name)(own ? run_region : body, own ? own : data, __VA_ARGS__); \
    }
#define DEFINE_LOOP_START(name)                                                                   \
    DEFINE_START(name, (unsigned threads, long first, long last, long step, long chunk), threads, \
                 first, last, step, chunk)

DEFINE_START(GOMP_parallel_start, (unsigned threads), threads)
DEFINE_START(GOMP_parallel_sections_start, (unsigned threads, unsigned count), threads, count)
DEFINE_START(GOMP_parallel_loop_runtime_start, (unsigned threads, long first, long last, long step),
             threads, first, last, step)
DEFINE_LOOP_START(GOMP_parallel_loop_static_start)
DEFINE_LOOP_START(GOMP_parallel_loop_dynamic_start)
DEFINE_LOOP_START(GOMP_parallel_loop_guided_start)

HD_GOMP_WRAPPER(void, GOMP_parallel_end, void)
{
    region *own = started && started->nesting == nesting ? started : NULL;
    nesting--;
    if (!own) {
        HD_GOMP_REAL(hd_gomp_bind((uintptr_t)__builtin_return_address(0)), GOMP_parallel_end)();
        return;
    }
    started = own->outer;
    hd_scope_mark mark;
    hd_scope_enter(&mark, (hd_scope){.stance = HD_WAITS_FOR_TEAM});
    HD_GOMP_REAL(own->gomp, GOMP_parallel_end)();
    hd_scope_leave(&mark);
    hd_origin_release(own->origin);
    hd_pool_give_as(hd_own_blocks(), own);
}
