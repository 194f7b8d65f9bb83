#include "host/advice/loops/hot_work.h"

#include "core/base/attributes.h"
#include "core/base/classifier.h"
#include "core/base/string_builder.h"
#include "host/advice/places.h"
#include "host/advice/savings.h"
#include "host/advice/words.h"
#include "host/query/call_tree.h"

#include <string.h>

#define LEAST_NS (200.0 * HD_MILLISECOND)
#define LEAST_OF_RUNTIME 0.2 /* in each rank */
#define LEAST_SAMPLES 10
/* Of a function's time, for its symptom to be what slows it. */
#define TELLING_SHARE 0.25
/* Operations for each access, below which arithmetic is not what a loop over much data waits for.
 */
#define LIGHT_ARITHMETIC 1.5
/* Of a larger job it would take too long to learn which ranks ran there. */
#define MOST_RANKS_READ 256

void hd_hot_work_add(hd_hot_work *work, const void *place, uint64_t ns)
{
    work->ns += (double)ns;
    work->count++;
    if ((double)ns > work->most_ns) {
        work->most_ns = (double)ns;
        work->costliest = place;
    }
}

static double computing_ns(const hd_facts *facts, const hd_hot_work *work)
{
    return MAX((double)facts->account.ns[HD_TIME_COMPUTING], work->ns);
}

/* On a busy machine the runtime is longer than the job would make it. */
bool hd_hot_work_matters(const hd_facts *facts, const hd_hot_work *work, double share)
{
    const hd_load *load = &facts->load;
    double running = 1 - (double)load->preempted_ns / (double)MAX(load->runnable_ns, 1);
    return work->ns >= MAX(LEAST_NS, share * computing_ns(facts, work)) &&
           work->ns >= LEAST_OF_RUNTIME * running * (double)load->runtime_ns *
                           MAX(hd_facts_ranks(facts), 1);
}

hd_figure hd_hot_work_words(const hd_facts *facts, const hd_hot_work *work)
{
    hd_figure words;
    g_snprintf(words.text, sizeof words.text, "%.16s, or %.0f%% of the computing",
               hd_time_words(work->ns).text, 100 * work->ns / MAX(computing_ns(facts, work), 1));
    return words;
}

static bool has_users_lines(const hd_paths *paths, const char *module)
{
    for (hd_id site = 1; site < paths->sites->len; site++) {
        if (strcmp(hd_site_function(paths, site)->module, module) == 0 &&
            hd_is_users_file(hd_paths_file(paths, hd_paths_site(paths, site)->file)))
            return true;
    }
    return false;
}

/* Code without lines is most likely somebody else's if it is in a library, wherever that is
 * installed, or is linked into a program that has lines. */
bool hd_site_is_changeable(const hd_paths *paths, hd_id site)
{
    const char *module = hd_site_function(paths, site)->module;
    return hd_classify_module(module) == HD_CLASS_USER &&
           !hd_library_is_blas(hd_file_name(module)) &&
           (hd_paths_site(paths, site)->file ||
            (!strstr(hd_file_name(module), ".so") && !has_users_lines(paths, module)));
}

static bool is_telling(const hd_hot_function *function, const hd_symptom *seen)
{
    return seen->samples >= LEAST_SAMPLES &&
           (double)seen->ns >= TELLING_SHARE * (double)function->user_ns;
}

hd_hot_work hd_hot_loops(const hd_facts *facts, bool (*has_fault)(const hd_loop *loop))
{
    hd_hot_work work = {0};
    for (guint i = 0; facts->loops && i < facts->loops->loops->len; i++) {
        const hd_loop *loop = hd_loop_at(facts->loops, i);
        const hd_hot_function *function = hd_hot_function_at(facts->loops, loop->function);
        if (has_fault(loop) && hd_site_is_changeable(facts->paths, loop->site) &&
            !hd_is_unoptimised(function) && !is_telling(function, &function->denormal) &&
            !is_telling(function, &function->false_sharing))
            hd_hot_work_add(&work, loop, loop->user_ns);
    }
    return work;
}

hd_hot_work hd_hot_symptoms(const hd_facts *facts,
                            const hd_symptom *(*symptom_of)(const hd_paths *paths,
                                                            const hd_hot_function *function))
{
    hd_hot_work work = {0};
    for (guint i = 0; facts->loops && i < facts->loops->functions->len; i++) {
        const hd_hot_function *function = hd_hot_function_at(facts->loops, i);
        const hd_symptom *seen = symptom_of(facts->paths, function);
        if (seen && seen->samples >= LEAST_SAMPLES)
            hd_hot_work_add(&work, function, seen->ns);
    }
    return work;
}

static bool is_starved(const hd_loop *loop)
{
    return loop->pattern.is_far && !loop->mix.divisions &&
           loop->mix.floating <= LIGHT_ARITHMETIC * loop->mix.memory;
}

bool hd_loop_suits_vectors(const hd_loop *loop, uint64_t least_trips)
{
    const hd_pattern *pattern = &loop->pattern;
    return (pattern->shape == HD_SHAPE_STREAM || pattern->shape == HD_SHAPE_SUM) &&
           (!pattern->trips || pattern->trips >= least_trips) && !loop->mix.calls &&
           !is_starved(loop);
}

typedef struct {
    const hd_paths *paths;
    hd_id site, near;
    hd_rank_set *ranks;
    hd_id path;
} search;

/* 0 for a cost that is elsewhere. */
static int closeness(const search *self, const hd_cost *cost)
{
    hd_id site = hd_paths_path(self->paths, cost->physical)->site;
    if (cost->state != HD_STATE_WORK || !cost->time_ns)
        return 0;
    return site == self->site ? 3
           : hd_paths_site(self->paths, site)->function ==
                   hd_paths_site(self->paths, self->site)->function
               ? 2
               : site == self->near;
}

/* A tick lands a little after its instruction, so a rank may have none on the very line. */
static bool is_same_call(const hd_paths *paths, hd_id one, hd_id other)
{
    return hd_paths_path(paths, one)->parent == hd_paths_path(paths, other)->parent &&
           hd_path_site(paths, one)->function == hd_path_site(paths, other)->function;
}

static void add_rank(const hd_process *process, const GArray *threads, void *context)
{
    search *self = context;
    for (guint t = 0; t < threads->len; t++) {
        const hd_costs *costs = g_array_index(threads, hd_thread_profile, t).costs;
        for (guint i = 0; i < costs->len; i++) {
            if (is_same_call(self->paths, hd_cost_at(costs, i)->path, self->path) &&
                hd_cost_at(costs, i)->time_ns)
                hd_rank_set_add(self->ranks, process->rank);
        }
    }
}

hd_finding *hd_advise_at_site(const hd_facts *facts, hd_advice *advice, hd_finding_kind kind,
                              hd_cause cause, hd_id site, hd_id near, char **function,
                              GError **error)
{
    const hd_costs *costs = hd_facts_costs(facts, error);
    if (!costs)
        return NULL;
    g_autoptr(hd_rank_set) ranks =
        hd_facts_ranks(facts) > 1 ? hd_rank_set_new() : hd_rank_set_of(0, 0);
    search self = {facts->paths, site, near, ranks, 0};
    int best = 0;
    uint64_t most_ns = 0;
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        int own = closeness(&self, cost);
        if (own > best || (own && own == best && cost->time_ns > most_ns)) {
            best = own;
            most_ns = cost->time_ns;
            self.path = cost->path;
        }
    }
    if (facts->recording && ranks->len == 0 && hd_facts_ranks(facts) <= MOST_RANKS_READ &&
        !hd_visit_processes(facts->recording, &(hd_filter){0}, add_rank, &self, error))
        return NULL;
    hd_named_stack *stack = hd_stack_at(facts->paths, self.path);
    const hd_site *wanted = hd_paths_site(facts->paths, site),
                  *found = hd_path_site(facts->paths, self.path);
    if (stack->len && wanted->line && found->function == wanted->function &&
        found->file == wanted->file)
        g_array_index(stack, hd_named_frame, 0).line = wanted->line;
    *function = hd_function_words(facts->paths, hd_users_path(facts->paths, self.path));
    hd_finding *finding = hd_finding_new(kind, ranks, NULL, stack);
    finding->cause = cause;
    g_ptr_array_add(advice->findings, finding);
    return finding;
}

hd_finding *hd_advise_at_loop(const hd_facts *facts, hd_advice *advice, hd_finding_kind kind,
                              hd_cause cause, const hd_loop *loop, char **function, GError **error)
{
    return hd_advise_at_site(facts, advice, kind, cause, loop->hot_site,
                             hd_hot_function_at(facts->loops, loop->function)->hot_site, function,
                             error);
}
