#include "inject/mpi/entry/hoist.h"

#include "core/unwind/modules.h"
#include "inject/fault/snapshot.h"
#include "inject/interpose/linux/definitions.h"
#include "inject/interpose/linux/loader.h"
#include "inject/mpi/entry/arguments.h"
#include "inject/mpi/entry/likeness.h"
#include "inject/mpi/entry/plugin.h"
#include "inject/mpi/entry/slots.h"
#include "inject/mpi/entry/stack.h"
#include "inject/mpi/entry/wrappers.h"
#include "inject/runtime/process.h"
#include "inject/runtime/thread.h"
#include "inject/sample/path.h"

#include <stdio.h>
#include <string.h>

/* heddle's own frames, those of a tool and a binding, and their caller. */
#define FRAMES_WALKED 24
/* The level of a tool that the program links or preloads, which is below the whole stack. */
#define LINKED 0

/* The program's latest call that jumped to a tool. Its return is never seen. */
typedef struct {
    hd_mpi_place place; /* `frame` is 0 for none */
    uint32_t slot;
    const hd_module *tool;
    int level;
    bool is_in_c_wrapper, is_passed_on;
    bool is_guessed;         /* what passed for the program's call had other arguments */
    bool is_replaced;        /* the tool made an unlike call of the same operation */
    bool has_traffic;        /* the tool made a call that may move data or wait */
    heddle_mpi_call entered; /* as it reached the C wrapper */
    uint32_t changed;        /* a bit for each argument that the tool passed on changed */
} visit;

static struct {
    void *_Atomic wrapper;
    int level;
} hoisted[HEDDLE_MPI_FUNCTIONS];
static const hd_module *binding;
static _Thread_local visit latest;

/* A tool that serves the call by other means stays in its place, or the layers above would miss the
 * call. So does a linked tool that uses dlsym, which leads it past heddle. */
static bool passes_call_on(const void *wrapper, heddle_mpi_function function, int level)
{
    char name[sizeof hd_mpi_descriptions->name + 1];
    snprintf(name, sizeof name, "P%s", hd_mpi_descriptions[function].name);
    hd_loaded_image tool = hd_loader_library_holding((uintptr_t)wrapper).image;
    return hd_elf_mentions(&tool, name) || (level != LINKED && hd_elf_mentions(&tool, "dlsym"));
}

static void *linked_wrapper(heddle_mpi_function function)
{
    void *target = hd_mpi_targets[2 * function];
    const void *own = hd_mpi_targets[2 * function + 1];
    return target && own && hd_module_find((uintptr_t)target) != hd_module_find((uintptr_t)own)
               ? target
               : NULL;
}

static bool is_fortran_wrapper(const void *target)
{
    return target && hd_module_find((uintptr_t)target) != binding &&
           !hd_mpi_owns_code((uintptr_t)target);
}

static bool has_fortran_wrappers(void *scope)
{
    void *start = hd_definition_in("pmpi_init_", scope);
    binding = hd_module_find((uintptr_t)start);
    for (uint32_t slot = HD_MPI_C_ENTRIES; start && slot < hd_mpi_slot_count; slot++) {
        const char *name = hd_mpi_slot_name(slot);
        if (*name != 'p' && is_fortran_wrapper(hd_definition_in(name, scope)))
            return true;
    }
    return false;
}

bool hd_mpi_hoist_tools(void *scope)
{
    bool any = has_fortran_wrappers(scope);
    for (heddle_mpi_function function = 0; function < HEDDLE_MPI_FUNCTIONS; function++) {
        int level = LINKED;
        void *wrapper = linked_wrapper(function);
        if (!hd_mpi_stack_top_tool(function, &wrapper, &level) || !wrapper ||
            !passes_call_on(wrapper, function, level))
            continue;
        hoisted[function].level = level;
        hoisted[function].wrapper = wrapper;
        any = true;
    }
    return any;
}

static bool is_profiling_name(uint32_t slot)
{
    return slot < HD_MPI_C_ENTRIES ? slot & 1 : *hd_mpi_slot_name(slot) == 'p';
}

static bool is_on_stack(const hd_mpi_place *place, bool if_unknown)
{
    hd_thread *self = hd_thread_self;
    hd_walk walk;
    if (!hd_thread_walk(self, FRAMES_WALKED, &walk))
        return if_unknown;
    bool found = false;
    for (uint32_t i = 0; i < walk.depth; i++)
        found |= walk.frames[i].address == place->site - 1 && walk.frames[i].cfa > place->frame;
    hd_thread_return_tracer(self);
    return found;
}

/* Is this call made for the latest visit, by the tool or by a Fortran binding? */
static bool is_within_visit(uint32_t slot, const uintptr_t *frame)
{
    if ((uintptr_t)frame > latest.place.frame)
        return false;
    bool by_pmpi = is_profiling_name(slot), from_fortran = latest.slot >= HD_MPI_C_ENTRIES;
    if ((uintptr_t)frame == latest.place.frame) /* It may be a tail call. */
        return frame[0] == latest.place.site && slot != latest.slot &&
               (by_pmpi || (from_fortran && slot < HD_MPI_C_ENTRIES && !latest.is_passed_on));
    const hd_module *caller = hd_module_find(frame[0]);
    if ((by_pmpi && caller == latest.tool) || (from_fortran && hd_mpi_owns_code(frame[0])))
        return true;
    return caller != hd_module_find(latest.place.site) &&
           is_on_stack(&latest.place, caller == latest.tool);
}

static bool starts_mpi(heddle_mpi_function function)
{
    return function == HEDDLE_MPI_Init || function == HEDDLE_MPI_Init_thread;
}

/* Tools often turn MPI_Init into MPI_Init_thread. */
static bool is_programs_operation(heddle_mpi_function function)
{
    heddle_mpi_function called = latest.place.entry / 2;
    return hd_mpi_same_operation(function, called) || (starts_mpi(function) && starts_mpi(called));
}

/* From now on heddle calls the tool, and so knows the program's call for certain. */
static void lower_tool(const visit *during)
{
    hoisted[during->place.entry / 2].wrapper = NULL;
}

/* Decides whether this is the program's call, and notes what the tool does besides. */
static bool recognise_programs_call(const heddle_mpi_call *call)
{
    if (!is_programs_operation(call->function)) {
        latest.has_traffic |= call->description->kind < HEDDLE_MPI_KIND_OTHER;
        return false;
    }
    if (latest.is_passed_on) {
        if (latest.is_guessed)
            lower_tool(&latest);
        return false;
    }
    if (!latest.is_in_c_wrapper || starts_mpi(call->function))
        return true;
    uint32_t changed;
    hd_mpi_likeness likeness = hd_mpi_compare_calls(&latest.entered, call, &changed);
    latest.is_replaced = likeness == HD_MPI_UNLIKE;
    latest.is_guessed = likeness == HD_MPI_ALIKE;
    latest.changed = latest.is_guessed && call->function == latest.entered.function ? changed : 0;
    return !latest.is_replaced;
}

static void note_entered_call(uint32_t entry, const uintptr_t *frame)
{
    const hd_mpi_chain *chain = &hd_mpi_chains[entry / 2];
    hd_mpi_call_init(&latest.entered, entry, frame[0]);
    for (int i = 0; i < (int)chain->arity; i++) {
        uintptr_t word = HD_MPI_RESOLVER_ARG(frame, i);
        latest.entered.args.words[i] = chain->narrow >> i & 1 ? (uint32_t)word : word;
    }
}

static void *enter_c_wrapper(uint32_t entry, const uintptr_t *frame)
{
    void *wrapper = hoisted[entry / 2].wrapper;
    int level = hoisted[entry / 2].level;
    /* A PMPI_ name leads past a linked tool. */
    if (!wrapper || (entry & 1 && level == LINKED))
        return NULL;
    latest.place.entry = entry;
    latest.tool = hd_module_find((uintptr_t)wrapper);
    latest.level = level;
    latest.is_in_c_wrapper = true;
    note_entered_call(entry, frame);
    return wrapper;
}

static void *route_within_visit(uint32_t slot, const uintptr_t *frame)
{
    if (slot >= HD_MPI_C_ENTRIES)
        return hd_mpi_fortran_target(slot, frame[0]);
    void *wrapper = NULL;
    if (!latest.is_passed_on && !latest.is_in_c_wrapper && is_programs_operation(slot / 2))
        wrapper = enter_c_wrapper(slot, frame);
    else if (!(slot & 1) && latest.level == LINKED)
        wrapper = linked_wrapper(slot / 2);
    if (!wrapper) {
        hd_mpi_here = latest.place;
        hd_mpi_here.level = HD_MPI_FROM_HOISTED;
    }
    return wrapper;
}

/* Would the stack have learnt no more of this kept call than that it was made? */
static bool is_only_counted(const visit *kept)
{
    const heddle_mpi_call *call = &kept->entered;
    return !kept->has_traffic && !kept->is_replaced &&
           (call->function == HEDDLE_MPI_Barrier ||
            call->description->kind >= HEDDLE_MPI_KIND_OTHER);
}

static bool has_arrays(const heddle_mpi_description *function)
{
    for (int i = 0; i < function->arity; i++) {
        const heddle_mpi_parameter *parameter = hd_mpi_parameter(function, i);
        if (parameter->shape == HEDDLE_MPI_ARRAY && parameter->type != HEDDLE_MPI_TYPE_VOID)
            return true;
    }
    return false;
}

/* A call that never reached the stack is counted now. If more than its count was missed, then the
 * tool goes back to its place for this function. */
static void end_visit(void)
{
    if (!latest.place.frame)
        return;
    visit ended = latest;
    latest = (visit){0};
    hd_mpi_hoisted.call = NULL; /* A longjmp may have left the call. */
    if (ended.is_passed_on)
        return;
    if (ended.is_in_c_wrapper) {
        if (!is_only_counted(&ended))
            lower_tool(&ended);
        if (hd_process_is_measured())
            hd_own_exit_record()->uncounted = true;
    }
    heddle_mpi_call call = {0};
    hd_mpi_call_init(&call, ended.place.entry & ~1U, ended.place.site);
    /* The program's arrays may be gone by now. */
    if (ended.is_replaced && !has_arrays(call.description))
        call.args = ended.entered.args;
    hd_mpi_here = ended.place;
    hd_mpi_stack_tell_fortran_only(&call);
    hd_mpi_here = (hd_mpi_place){0};
}

void *hd_mpi_hoist_route(uint32_t slot, const uintptr_t *frame)
{
    if (hd_mpi_place_around(frame).level != HD_MPI_OUTSIDE)
        return NULL;
    if (is_within_visit(slot, frame))
        return route_within_visit(slot, frame);
    end_visit();
    heddle_mpi_function function = hd_mpi_slot_function(slot);
    if (is_profiling_name(slot))
        return NULL;
    void *target = slot < HD_MPI_C_ENTRIES ? enter_c_wrapper(slot, frame)
                                           : hd_mpi_fortran_target(slot, frame[0]);
    if (slot >= HD_MPI_C_ENTRIES) {
        if (!hoisted[function].wrapper && !is_fortran_wrapper(target))
            return NULL;
        latest.tool = hd_module_find((uintptr_t)target);
        if (!hd_mpi_running && hd_mpi_untimely_binding)
            hd_mpi_untimely_binding(function);
    }
    if (target) {
        latest.slot = slot;
        latest.place = (hd_mpi_place){HD_MPI_IN_LIBRARY, 2 * function, frame[0], (uintptr_t)frame};
    }
    return target;
}

int hd_mpi_run_from_hoisted(heddle_mpi_call *call)
{
    bool is_programs = recognise_programs_call(call);
    bool is_bindings = hd_mpi_owns_code(call->site);
    int level = latest.level, error;
    /* The call ends where the program's would have, but not in the tool that made it. */
    if (latest.is_in_c_wrapper && level != LINKED)
        call->entry = 2 * call->function + (latest.place.entry & 1);
    hd_mpi_here = latest.place;
    call->site = latest.place.site;
    if (is_programs) {
        latest.is_passed_on = true;
        hd_mpi_hoisted =
            (hd_mpi_hoisted_call){call, level, latest.changed, &latest.entered.args, call->args};
        hd_mpi_take_changed_args(call, &latest.entered.args);
        if (hd_mpi_has_wrappers)
            call->site = hd_mpi_skip_wrappers(&hd_mpi_here);
        error = hd_mpi_stack_run(call, HD_MPI_OUTSIDE);
        hd_mpi_hoisted.call = NULL;
    } else if (level != LINKED && !is_bindings) {
        error = hd_mpi_stack_run(call, level);
    } else {
        if (is_bindings)
            hd_mpi_note_bindings_call(call);
        error = hd_mpi_invoke(call, hd_mpi_targets[call->entry]);
    }
    hd_mpi_here.level = HD_MPI_OUTSIDE;
    return error;
}
