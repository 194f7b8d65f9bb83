#include "host/blame/unknown_pools.h"

#include "core/base/classifier.h"

#include <string.h>

/* These are parts of the time of the threads that libraries started. */
#define MOST_UNEXPLAINED 0.1
#define LEAST_CALLED_BACK 0.02
#define LEAST_WAITING 0.01

typedef struct {
    uint64_t threads;
    double all_ns, called_back_ns, own_ns;
} pool_time;

static bool is_executable(const char *module)
{
    return module[0] == '/' && !strstr(strrchr(module, '/'), ".so");
}

static bool starts_in_library(hd_path_roles *roles, const hd_thread_profile *thread)
{
    const hd_cost *most = NULL;
    for (guint i = 0; i < thread->costs->len; i++) {
        const hd_cost *cost = hd_cost_at(thread->costs, i);
        most = most && most->time_ns >= cost->time_ns ? most : cost;
    }
    if (!most || !hd_path_is(roles, most->physical, HD_ROLE_PROGRAM))
        return false;
    hd_id entry = most->physical, outer;
    while (hd_path_is(roles, outer = hd_paths_path(roles->paths, entry)->parent, HD_ROLE_PROGRAM))
        entry = outer;
    const char *module = hd_path_function(roles->paths, entry)->module;
    /* Below a marker, the stack's outer frames are missing. */
    return outer && hd_path_function(roles->paths, outer)->kind != HD_FRAME_MARKER &&
           module[0] == '/' && !is_executable(module) &&
           hd_classify_module(module) & (HD_CLASS_USER | HD_CLASS_OTHER);
}

static bool enters_executable(const hd_paths *paths, hd_id path)
{
    while (path && !is_executable(hd_path_function(paths, path)->module))
        path = hd_paths_path(paths, path)->parent;
    return path != 0;
}

static void add_thread(const hd_paths *paths, const hd_thread_profile *thread, pool_time *pool)
{
    pool->threads++;
    for (guint i = 0; i < thread->costs->len; i++) {
        const hd_cost *cost = hd_cost_at(thread->costs, i);
        pool->all_ns += (double)cost->time_ns;
        if (cost->state == HD_STATE_WORK || cost->state == HD_STATE_BLOCKED)
            *(enters_executable(paths, cost->physical) ? &pool->called_back_ns : &pool->own_ns) +=
                (double)cost->time_ns;
    }
}

static double waiting_ns(const GPtrArray *workers)
{
    double sum_ns = 0;
    for (guint t = 0; t < workers->len; t++) {
        const hd_costs *costs = ((const hd_thread_profile *)workers->pdata[t])->costs;
        for (guint i = 0; i < costs->len; i++) {
            const hd_cost *cost = hd_cost_at(costs, i);
            sum_ns += cost->state == HD_STATE_IDLE ? (double)cost->time_ns : 0;
        }
    }
    return sum_ns;
}

uint64_t hd_count_unknown_workers(hd_path_roles *roles, const GPtrArray *workers)
{
    uint64_t count = 0;
    pool_time pool = {0};
    for (guint t = 0; t < workers->len; t++) {
        const hd_thread_profile *thread = workers->pdata[t];
        if (thread->flags & HD_THREAD_UNKNOWN_RUNTIME)
            count++;
        else if (!(thread->flags & HD_THREAD_KNOWN_RUNTIME) && starts_in_library(roles, thread))
            add_thread(roles->paths, thread, &pool);
    }
    if (!pool.threads || pool.own_ns < MOST_UNEXPLAINED * pool.all_ns)
        return count;
    /* A library that runs the program's jobs has little work of its own. One that does the work
     * itself is believed once its way of waiting has been seen. */
    bool is_believed = pool.called_back_ns < LEAST_CALLED_BACK * pool.all_ns &&
                       waiting_ns(workers) >= LEAST_WAITING * pool.all_ns;
    return is_believed ? count : count + pool.threads;
}
