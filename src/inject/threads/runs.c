/* Signal-safe. */
#include "inject/threads/runs.h"

#include "inject/runtime/process.h"
#include "inject/runtime/thread.h"
#include "inject/threads/registry.h"

typedef struct {
    heddle_run run;
    const hd_sample *sample;
    const heddle_agent *agent;
    uint32_t first;
} placed_run;

bool hd_run_step(const heddle_run *run, int index, heddle_frame *frame)
{
    const placed_run *placed = (const placed_run *)run;
    int64_t place = (int64_t)placed->first + index;
    if (place < 0 || place >= placed->sample->depth)
        return false;
    const hd_stack_frame *found = &placed->sample->frames[place];
    *frame = (heddle_frame){found->address, found->cfa};
    return true;
}

static const heddle_agent *agent_at(const hd_sample *sample, uint32_t index)
{
    return hd_agent_of_frame(sample->frames[index].frame, sample->frames[index].address);
}

/* The start of the frames of system libraries that end before `end`. */
static uint32_t skip_system(const hd_sample *sample, uint32_t end)
{
    while (end > 0 && hd_frame_is_system(sample->frames[end - 1].frame))
        end--;
    return end;
}

/* The start of the frames that end before `end` and lie in modules that no agent has claimed. */
static uint32_t skip_unclaimed(const hd_sample *sample, uint32_t end)
{
    while (end > 0 && !hd_frame_may_have_agent(sample->frames[end - 1].frame)) {
        uint32_t module = hd_frame_module(sample->frames[--end].frame);
        while (end > 0 && hd_frame_module(sample->frames[end - 1].frame) == module)
            end--;
    }
    return end;
}

/* The run whose innermost frame of `agent` is `last`. */
static placed_run find_run(const hd_sample *sample, const heddle_agent *agent, uint32_t last,
                           const hd_runs *runs)
{
    uint32_t first = last, outside;
    while ((outside = skip_system(sample, first)) > 0 && agent_at(sample, outside - 1) == agent)
        first = outside - 1;
    hd_stack_bounds stack = sample->thread->stack;
    uintptr_t cfa = sample->frames[last].cfa;
    heddle_run run = {.thread = sample->thread,
                      .length = last + 1 - first,
                      .low = last + 1 < sample->depth ? sample->frames[last + 1].cfa : 0,
                      .high = sample->frames[first].cfa,
                      .outermost = outside == 0 && !runs->origin,
                      .asleep = sample->cause == HD_SAMPLE_BLOCKED,
                      .on_thread_stack = cfa >= stack.low && cfa <= stack.high};
    return (placed_run){run, sample, agent, first};
}

static heddle_state state_in(const placed_run *placed)
{
    if (placed->agent->state)
        return placed->agent->state(&placed->run);
    bool between_jobs = placed->run.outermost && placed->sample->walk.rooted;
    return placed->run.asleep || between_jobs ? HEDDLE_IDLE : HEDDLE_SCHEDULING;
}

static bool insert_mapped(hd_sample *sample, uint32_t index, const heddle_mapping *mapping,
                          uintptr_t cfa)
{
    uint32_t count = HD_MIN(mapping->count, HEDDLE_MAPPED_FRAMES_MAX);
    hd_stack_frame *added = hd_sample_splice(sample, index, 0, count);
    for (uint32_t i = 0; added && i < count; i++) {
        const char *name = mapping->frames[i].name;
        uintptr_t address = name ? 0 : mapping->frames[i].address;
        added[i] = (hd_stack_frame){.address = address,
                                    .cfa = cfa,
                                    .frame = name ? hd_process_named_frame(HD_FRAME_AGENT, name)
                                                  : hd_process_frame_at(address)};
    }
    return added != NULL;
}

/* Leaves in `*rest` how many frames outside the run are still to be looked at. */
static bool replace_run(hd_sample *sample, const placed_run *placed, hd_runs *runs, uint32_t *rest)
{
    heddle_mapping mapping;
    mapping.origin = mapping.count = 0;
    if (placed->agent->map) {
        mapping = (heddle_mapping){0};
        if (!placed->agent->map(&placed->run, &mapping))
            return false;
    }
    *rest = mapping.origin || placed->run.outermost ? 0 : placed->first;
    hd_sample_splice(sample, *rest, placed->first + placed->run.length - *rest, 0);
    if (mapping.origin)
        runs->origin = mapping.origin;
    runs->starts_in_runtime = placed->run.outermost && !mapping.origin && !mapping.count;
    return !mapping.count || insert_mapped(sample, *rest, &mapping, placed->run.high);
}

bool hd_runs_map(hd_sample *sample, hd_runs *runs)
{
    uint32_t innermost = skip_system(sample, sample->depth);
    for (uint32_t rest = innermost; (rest = skip_unclaimed(sample, rest)) > 0;) {
        const heddle_agent *agent = agent_at(sample, --rest);
        if (!agent)
            continue;
        placed_run placed = find_run(sample, agent, rest, runs);
        if (rest + 1 == innermost) {
            /* A task's last act may be a jump into libc, which the runtime then seems to call. */
            bool is_task =
                runs->origin && placed.first == 0 && innermost < sample->depth &&
                hd_kind_of_frame(sample->frames[sample->depth - 1].frame) != HD_FRAME_MARKER;
            if (runs->wants_state && !is_task)
                runs->state = state_in(&placed);
            if (runs->state != HEDDLE_WORKING) {
                placed.run.length = sample->depth - placed.first;
                placed.run.low = 0;
            }
        }
        if (!replace_run(sample, &placed, runs, &rest))
            return false;
    }
    return true;
}
