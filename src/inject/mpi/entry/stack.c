#include "inject/mpi/entry/stack.h"

#include "core/format/mpi_plan.h"
#include "core/os/memory.h"
#include "inject/mpi/entry/place.h"
#include "inject/mpi/entry/plugin.h"
#include "inject/mpi/entry/settings.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#define HD_ENTRY(name) extern const hd_mpi_tool name;
#define HD_DIVIDER
#include "registry/tool.inc"
#undef HD_ENTRY
#undef HD_DIVIDER

/* Marks the place of the tools that are named with --tool. No tool's name has a space. */
static const hd_mpi_tool divider = {.name = "named tools"};

static const hd_mpi_tool *built_in[] = {
#define HD_ENTRY(name) &(name),
#define HD_DIVIDER &divider,
#include "registry/tool.inc"
};

#define LAYERS_MAX (HD_COUNT(built_in) + HD_MPI_NAMED_TOOLS_MAX)
/* A foreign tool takes three links: its own, between two that note whose code runs. */
#define LINKS_MAX (HEDDLE_MPI_FUNCTIONS * (3 * LAYERS_MAX + 1))

_Alignas(sizeof(hd_mpi_chain)) hd_mpi_chain hd_mpi_chains[HEDDLE_MPI_FUNCTIONS];

/* A layer's level is its index plus one. */
static struct {
    hd_mpi_layer layers[LAYERS_MAX];
    heddle_mpi_link links[LINKS_MAX];
} * stack;
static int layer_count;

static int reach_mpi(heddle_mpi_call *call)
{
    return hd_mpi_invoke(call, hd_mpi_targets[call->entry]);
}

static int reach_past_linked_tool(heddle_mpi_call *call, void *state)
{
    (void)state;
    return hd_mpi_pass_as_changed(call, 0, reach_mpi);
}

/* The short ways, for the functions whose latency matters. */
static int reach_with_six(heddle_mpi_call *call, void *target)
{
    typedef uintptr_t word;
    const word *a = call->args.words;
    return ((int (*)(word, word, word, word, word, word))(word)target)(a[0], a[1], a[2], a[3], a[4],
                                                                       a[5]);
}

static int reach_with_seven(heddle_mpi_call *call, void *target)
{
    typedef uintptr_t word;
    const word *a = call->args.words;
    return ((int (*)(word, word, word, word, word, word, word))(word)target)(a[0], a[1], a[2], a[3],
                                                                             a[4], a[5], a[6]);
}

static heddle_mpi_link last_link(heddle_mpi_function function)
{
    const heddle_mpi_description *description = &hd_mpi_descriptions[function];
    void *target = hd_mpi_targets[2 * function];
    if (target != hd_mpi_targets[2 * function + 1])
        return (heddle_mpi_link){reach_past_linked_tool, NULL, INT_MAX};
    if (!target || description->arity > 7 || description->result != HEDDLE_MPI_TYPE_ERROR)
        return (heddle_mpi_link){hd_mpi_invoke, target, INT_MAX};
    return (heddle_mpi_link){description->arity == 7 ? reach_with_seven : reach_with_six, target,
                             INT_MAX};
}

static int pass_at_level(heddle_mpi_call *call, void *level)
{
    int32_t before = hd_mpi_here.level;
    hd_mpi_here.level = (int32_t)(intptr_t)level;
    int error = heddle_mpi_next(call);
    hd_mpi_here.level = before;
    return error;
}

int hd_mpi_stack_run(heddle_mpi_call *call, int level)
{
    call->next = hd_mpi_chains[call->function].first;
    while (call->next->level <= level)
        call->next++;
    return heddle_mpi_next(call);
}

static heddle_mpi_value call_below(const heddle_mpi_call *from, heddle_mpi_function function,
                                   const heddle_mpi_args *args)
{
    heddle_mpi_call call;
    hd_mpi_call_init(&call, 2 * function + (from->entry & 1), from->site);
    call.args = *args;
    int32_t before = hd_mpi_here.level;
    hd_mpi_here.level = HD_MPI_IN_LIBRARY;
    int error = from->next ? hd_mpi_stack_run(&call, from->next[-1].level) : reach_mpi(&call);
    hd_mpi_here.level = before;
    if (call.description->result == HEDDLE_MPI_TYPE_ERROR)
        call.value.integer = error;
    return call.value;
}

void hd_mpi_stack_tell_fortran_only(heddle_mpi_call *call)
{
    for (int level = 1; level <= layer_count; level++) {
        const heddle_mpi_setup *setup = &stack->layers[level - 1].setup;
        heddle_mpi_link link = {.level = level};
        call->next = &link + 1;
        hd_mpi_here.level = level;
        if (setup->fortran_only)
            setup->fortran_only(call, setup->state);
    }
    call->next = NULL;
}

bool hd_mpi_stack_wants(heddle_mpi_function function)
{
    return hd_mpi_chains[function].first->level != INT_MAX;
}

bool hd_mpi_stack_consists_of(heddle_mpi_function function, const hd_mpi_tool *const *tools)
{
    for (const hd_mpi_layer *layer = stack->layers; layer < stack->layers + layer_count; layer++) {
        if (layer->wrappers[function] && (!*tools || *tools++ != layer->built_in))
            return false;
    }
    return !*tools;
}

bool hd_mpi_stack_top_tool(heddle_mpi_function function, void **wrapper, int *level)
{
    for (int index = 0; index < layer_count; index++) {
        const hd_mpi_layer *layer = &stack->layers[index];
        if (layer->pmpi_functions[function]) {
            *wrapper = layer->pmpi_functions[function];
            *level = index + 1;
            break;
        }
        if (layer->wrappers[function] && (layer->foreign || layer->built_in->judges))
            return false;
    }
    return hd_mpi.has(function);
}

static hd_mpi_layer *fresh_layer(int position)
{
    hd_mpi_layer *layer = &stack->layers[layer_count];
    memset(layer, 0, sizeof *layer);
    layer->setup =
        (heddle_mpi_setup){.mpi = &hd_mpi, .position = position, .wrappers = layer->wrappers};
    return layer;
}

/* Each built-in tool starts once, and is then taken off the list. */
static void start_built_in(const hd_mpi_tool **tool, int position)
{
    hd_mpi_layer *layer = fresh_layer(position);
    layer->built_in = *tool;
    layer_count += (*tool)->start(&layer->setup);
    *tool = NULL;
}

static bool plan_names(const char *plan, const char *name)
{
    for (hd_mpi_build build; *plan;)
        if (hd_mpi_plan_next_build(&plan, &build) && strcmp(build.path, name) == 0)
            return true;
    return false;
}

/* Starts those that are not started yet and that `plan` does not name, up to `end` or the last. */
static void start_built_ins_before(const hd_mpi_tool *end, const char *plan)
{
    for (size_t i = 0; i < HD_COUNT(built_in) && (!end || built_in[i] != end); i++) {
        if (built_in[i] && built_in[i] != &divider && !plan_names(plan, built_in[i]->name))
            start_built_in(&built_in[i], -1);
    }
}

static void explain_misfit(const char *tool)
{
    char offers[1024] = "";
    for (hd_mpi_build build; hd_mpi_plan_next_build(&tool, &build);) {
        size_t used = strlen(offers);
        if (snprintf(offers + used, sizeof offers - used, "%s%s serves '%s'", used ? "; " : "",
                     build.path, build.serves) < 0)
            break;
    }
    const heddle_mpi_identity *mpi = &hd_mpi.identity;
    hd_mpi_notice("the job runs without a tool that has no build for %s %d.%d.%d (%s): %s",
                  mpi->name, mpi->version[0], mpi->version[1], mpi->version[2],
                  hd_mpi_abi_name(mpi->abi), offers);
}

static void start_named(const char *plan)
{
    for (int position = 0; *plan && position < HD_MPI_NAMED_TOOLS_MAX; position++) {
        const char *tool = plan;
        hd_mpi_build build;
        if (!hd_mpi_plan_choose(&plan, &hd_mpi.identity, &build))
            explain_misfit(tool);
        else if (*build.path == '/')
            layer_count += hd_mpi_plugin_load(build.path, fresh_layer(position));
        else
            for (size_t i = 0; i < HD_COUNT(built_in); i++)
                if (built_in[i] && strcmp(built_in[i]->name, build.path) == 0)
                    start_built_in(&built_in[i], position);
    }
}

static heddle_mpi_link *link_chain(heddle_mpi_function function, heddle_mpi_link *link)
{
    /* Calls of a function that this MPI lacks fail unseen. */
    for (int level = 1; level <= layer_count && hd_mpi.has(function); level++) {
        const hd_mpi_layer *layer = &stack->layers[level - 1];
        void *pmpi_function = layer->pmpi_functions[function];
        if (!layer->wrappers[function])
            continue;
        if (layer->foreign)
            *link++ = (heddle_mpi_link){pass_at_level, (void *)(intptr_t)level, level};
        *link++ = (heddle_mpi_link){layer->wrappers[function],
                                    pmpi_function ? pmpi_function : layer->setup.state, level};
        if (layer->foreign)
            *link++ = (heddle_mpi_link){pass_at_level, (void *)(intptr_t)HD_MPI_IN_LIBRARY, level};
    }
    *link++ = last_link(function);
    return link;
}

static hd_mpi_chain start_chain(const heddle_mpi_description *function,
                                const heddle_mpi_link *first)
{
    hd_mpi_chain chain = {.first = first, .arity = function->arity};
    chain.narrow = hd_mpi.handle_size == sizeof(uint32_t) ? function->handles : 0;
    for (size_t i = 0; i < HD_COUNT(chain.masks); i++)
        chain.masks[i] = chain.narrow >> i & 1 ? UINT32_MAX : UINTPTR_MAX;
    return chain;
}

bool hd_mpi_stack_build(void)
{
    stack = hd_os_map(sizeof *stack);
    if (!stack)
        return false;
    hd_mpi.call_below = call_below;
    const char *plan = hd_mpi_settings()->plan;
    start_built_ins_before(&divider, plan);
    start_named(plan);
    start_built_ins_before(NULL, "");

    heddle_mpi_link *link = stack->links;
    for (heddle_mpi_function function = 0; function < HEDDLE_MPI_FUNCTIONS; function++) {
        hd_mpi_chains[function] = start_chain(&hd_mpi_descriptions[function], link);
        link = link_chain(function, link);
    }
    return true;
}
