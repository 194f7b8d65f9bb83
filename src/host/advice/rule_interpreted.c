/* Much of the work is Python's interpreter going through the user's own lines. */
#include "core/base/attributes.h"
#include "core/base/classifier.h"
#include "host/advice/place_times.h"
#include "host/advice/savings.h"
#include "host/advice/words.h"
#include "host/query/own_lines.h"

#include <string.h>

/* Of all work, for one function. */
#define LEAST_SHARE 0.3
#define LEAST_NS (300.0 * HD_MILLISECOND)
/* Of a line's time. One that spends less in the evaluator makes few and long calls, as of sorted(),
 * which no compiler would shorten. */
#define LEAST_EVALUATED 0.07

typedef struct {
    double all_ns, evaluated_ns, mpi_ns;
} line_time;

static bool is_evaluator(const hd_function *function)
{
    return g_str_has_prefix(function->name, "_PyEval_EvalFrameDefault") ||
           g_str_has_prefix(function->name, "_TAIL_CALL_");
}

static bool has_python(const hd_paths *paths)
{
    hd_id id = paths->functions->len - 1;
    while (id > 0 && hd_paths_function(paths, id)->kind != HD_FRAME_PYTHON)
        id--;
    return id > 0;
}

/* Compiling a loop spares its calls of NumPy for each element, but not the work of other native
 * code. */
static bool is_others_work(const hd_paths *paths, hd_id path, hd_id own)
{
    for (; path != own; path = hd_paths_path(paths, path)->parent) {
        const char *module = hd_path_function(paths, path)->module;
        if (*module && !strstr(module, "/numpy/") &&
            !(hd_classify_module(module) &
              (HD_CLASS_INTERPRETER | HD_CLASS_LIBC | HD_CLASS_LOADER | HD_CLASS_HEDDLE)))
            return true;
    }
    return false;
}

/* The work at the user's lines that take many small steps, with the Python code that they call. A
 * line that spends more time in MPI than in the evaluator is waiting. */
static hd_costs *interpreted_work(const hd_paths *paths, const hd_costs *costs, double *work_ns)
{
    g_autofree hd_id *own_path = hd_own_line_paths(paths);
    g_autofree line_time *lines = g_new0(line_time, paths->sites->len);
    g_autoptr(hd_costs) work = hd_costs_new(HD_BASIC_METRICS);
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        hd_id own = own_path[cost->path];
        if (cost->state == HD_STATE_MPI)
            lines[hd_paths_path(paths, own)->site].mpi_ns += (double)cost->cpu_ns;
        if (cost->state != HD_STATE_WORK && cost->state != HD_STATE_BLOCKED)
            continue;
        *work_ns += (double)cost->cpu_ns;
        if (hd_path_function(paths, own)->kind != HD_FRAME_PYTHON)
            continue;
        line_time *line = &lines[hd_paths_path(paths, own)->site];
        line->all_ns += (double)cost->cpu_ns;
        if (own == cost->path && is_evaluator(hd_path_function(paths, cost->physical)))
            line->evaluated_ns += (double)cost->cpu_ns;
        if (!is_others_work(paths, cost->path, own))
            hd_costs_append(work, &(hd_cost){.path = own, .cpu_ns = cost->cpu_ns});
    }
    hd_costs *interpreted = hd_costs_new(HD_BASIC_METRICS);
    for (guint i = 0; i < work->len; i++) {
        const line_time *line = &lines[hd_paths_path(paths, hd_cost_at(work, i)->path)->site];
        if (line->evaluated_ns > MAX(LEAST_EVALUATED * line->all_ns, line->mpi_ns))
            hd_costs_append(interpreted, hd_cost_at(work, i));
    }
    return interpreted;
}

/* Keeps only the costs of the function that has the most, and returns its costliest path. */
static hd_id keep_hottest(const hd_paths *paths, hd_costs *costs)
{
    g_autofree uint64_t *of_function = g_new0(uint64_t, paths->functions->len);
    g_autofree uint64_t *of_path = g_new0(uint64_t, paths->paths->len);
    hd_id function = 0, path = 0;
    for (guint i = 0; i < costs->len; i++) {
        hd_id own = hd_path_site(paths, hd_cost_at(costs, i)->path)->function;
        of_function[own] += hd_cost_at(costs, i)->cpu_ns;
        function = of_function[own] > of_function[function] ? own : function;
    }
    for (guint i = 0; i < costs->len; i++) {
        hd_cost *cost = hd_cost_at(costs, i);
        if (hd_path_site(paths, cost->path)->function != function)
            cost->cpu_ns = 0;
        of_path[cost->path] += cost->cpu_ns;
        path = of_path[cost->path] > of_path[path] ? cost->path : path;
    }
    return path;
}

static bool waits_for_gil(const hd_advice *advice)
{
    for (guint i = 0; i < advice->findings->len; i++) {
        if (((const hd_finding *)g_ptr_array_index(advice->findings, i))->cause == HD_CAUSE_GIL)
            return true;
    }
    return false;
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    if (!has_python(facts->paths))
        return true;
    const hd_costs *costs = hd_facts_costs(facts, error);
    if (!costs)
        return false;
    double work_ns = 0;
    g_autoptr(hd_costs) work = interpreted_work(facts->paths, costs, &work_ns);
    hd_id path = keep_hottest(facts->paths, work);
    double ns = (double)hd_costs_total(work, HD_METRIC_CPU);
    /* Threads that never work, such as those of an unused BLAS, share none of it. */
    double runtime_ns = (double)MAX(facts->load.runtime_ns, 1);
    double saving_ns = ns / MAX(work_ns / runtime_ns, MAX(hd_facts_ranks(facts), 1));
    if (ns < MAX(LEAST_NS, LEAST_SHARE * work_ns) || saving_ns < HD_USUAL_LEAST_SAVING * runtime_ns)
        return true;
    /* Of several ranks it is not known which ran there. */
    g_autoptr(hd_rank_set) ranks =
        hd_facts_ranks(facts) > 1 ? hd_rank_set_new() : hd_rank_set_of(0, 0);
    g_autofree char *function = hd_function_words(facts->paths, path);
    hd_finding *finding =
        hd_finding_new(HD_FINDING_LOOP, ranks, NULL, hd_stack_at(facts->paths, path));
    finding->cause = HD_CAUSE_INTERPRETED;
    hd_finding_say(finding,
                   "Interpreted loop: Python goes through %s one small step at a time.\n"
                   "That is %s, or %.0f%% of the work.",
                   function, hd_time_words(ns).text, 100 * ns / work_ns);
    if (!waits_for_gil(advice))
        hd_promise(facts, finding, "Running it as compiled code", saving_ns);
    finding->cure = g_strdup_printf(
        "Work on whole arrays with NumPy in %s, or compile it with Numba or Cython.", function);
    g_ptr_array_add(advice->findings, finding);
    return true;
}

const hd_rule hd_rule_interpreted = {judge};
