/* Says so when many stacks could not be unwound, and where most of them stop. */
#include "core/unwind/walker.h"
#include "host/merge/part.h"
#include "host/query/call_tree.h"

#include <string.h>

#define NOTABLE_SHARE 0.05
#define LEAST_SAMPLES 20

static hd_sample_counts count_samples(const hd_job *job)
{
    hd_sample_counts sum = {0};
    for (guint i = 0; i < job->processes->len; i++) {
        const hd_process *process = &g_array_index(job->processes, hd_process, i);
        sum.total += process->samples.total;
        sum.complete += process->samples.complete;
    }
    return sum;
}

/* For each path below "[incomplete]", its outermost function; 0 for the others. */
static hd_id *find_stops(const hd_paths *paths)
{
    hd_id *stops = g_new0(hd_id, paths->paths->len);
    for (hd_id id = 1; id < paths->paths->len; id++) {
        const hd_path *path = hd_paths_path(paths, id);
        bool is_outermost = path->parent && !hd_paths_path(paths, path->parent)->parent &&
                            hd_path_function(paths, path->parent)->marker == HD_MARKER_INCOMPLETE;
        stops[id] = is_outermost ? hd_paths_site(paths, path->site)->function : stops[path->parent];
    }
    return stops;
}

/* NULL if no stack names one. */
static const hd_function *commonest_stop(const hd_job *job)
{
    g_autofree hd_id *stops = find_stops(job->paths);
    g_autofree uint64_t *samples = g_new0(uint64_t, job->paths->functions->len);
    for (guint i = 0; i < job->costs->len; i++) {
        const hd_cost *cost = hd_cost_at(job->costs, i);
        if (stops[cost->physical])
            samples[stops[cost->physical]] += cost->samples;
    }
    hd_id most = 0;
    for (hd_id function = 1; function < job->paths->functions->len; function++)
        most = samples[function] > samples[most] ? function : most;
    return most ? hd_paths_function(job->paths, most) : NULL;
}

/* Inlined calls are no frames, and the one frame too many is "[incomplete]". */
static uint64_t count_too_deep(const hd_job *job)
{
    const hd_paths *paths = job->paths;
    g_autofree hd_id *stops = find_stops(paths);
    g_autofree uint32_t *depths = g_new0(uint32_t, paths->paths->len);
    for (hd_id id = 1; id < paths->paths->len; id++) {
        const hd_path *path = hd_paths_path(paths, id);
        depths[id] = depths[path->parent] + !hd_paths_site(paths, path->site)->inlined;
    }
    uint64_t samples = 0;
    for (guint i = 0; i < job->costs->len; i++) {
        const hd_cost *cost = hd_cost_at(job->costs, i);
        if (stops[cost->physical] && depths[cost->physical] > HD_WALK_DEPTH_MAX)
            samples += cost->samples;
    }
    return samples;
}

static void finish(hd_merge *merge)
{
    hd_sample_counts sum = count_samples(merge->job);
    uint64_t cut = sum.total - sum.complete, too_deep = cut ? count_too_deep(merge->job) : 0;
    if (too_deep)
        hd_job_notice(
            merge->job,
            "some stacks had over 131,072 frames, so only their innermost are shown, below "
            "[incomplete].\nEach function's own time is still right.");
    cut -= MIN(too_deep, cut);
    if (cut < LEAST_SAMPLES || (double)cut < NOTABLE_SHARE * (double)sum.total)
        return;
    const hd_function *stop = commonest_stop(merge->job);
    if (!stop)
        return;
    g_autofree char *module = g_path_get_basename(stop->module);
    hd_job_notice(
        merge->job,
        "%.0f%% of the stacks could not be unwound, and show below [incomplete]. They stop "
        "most often at %s%s%s.\nCode that is generated as the program runs, or has no "
        "unwind tables, hides its callers. Each function's own time is still right.",
        100 * (double)cut / (double)sum.total, stop->name, *stop->module ? " in " : "",
        *stop->module ? module : "");
}

const hd_part hd_part_unwinding = {.finish = finish};
