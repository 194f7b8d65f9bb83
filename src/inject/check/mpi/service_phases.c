#include "inject/check/mpi/phases.h"

#include "core/base/string_builder.h"
#include "inject/check/mpi/mismatch.h"
#include "inject/interpose/linux/definitions.h"
#include "inject/mpi/entry/place.h"
#include "inject/runtime/service.h"

#include <dlfcn.h>
#include <string.h>

#define ASK_FOR_MORE \
    "\nAsk MPI_Init_thread for a higher level, and look at the one that it provides."

static int level;
static const hd_thread *main_thread;
static hd_node_id init_path;
static atomic_bool started, owes_finalize;
static const hd_thread *_Atomic occupant;
static hd_storage_key inside_key = {.size = sizeof(atomic_bool)};
static uintptr_t checked_binding; /* the site of a Fortran call that has been judged already */
static int (*in_parallel_region)(void);

bool hd_phase_governs(heddle_mpi_function function)
{
    static const char free_of_them[][24] = {
        "T_",           "Info_",   "Session_",   "Error_",          "Errhandler_free",
        "Add_error_",   "Remove_", "Abi_",       "Aint_",           "Init",
        "Finalized",    "Wti",     "Pcontrol",   "Get_version",     "Get_library_version",
        "Query_thread", "Abort",   "Is_thread_", "Get_hw_resource_"};
    const heddle_mpi_description *description = &hd_mpi_descriptions[function];
    for (size_t i = 0; i < HD_COUNT(free_of_them); i++)
        if (hd_starts_with(description->name + strlen("MPI_"), free_of_them[i]))
            return false;
    return description->kind != HEDDLE_MPI_KIND_CONVERSION;
}

/* MPI itself is asked, as it may have been started through a pointer that passed us by. */
static void report_untimely(const char *name)
{
    int initialized = 0, finalized = 0;
    heddle_MPI_Initialized(&hd_mpi_direct, &initialized);
    heddle_MPI_Finalized(&hd_mpi_direct, &finalized);
    if (finalized)
        HD_MISMATCH("after-finalize", "%s is called after MPI_Finalize.", name);
    else if (!initialized)
        HD_MISMATCH("before-init", "%s is called before MPI_Init.", name);
}

void hd_phase_check_binding(heddle_mpi_function function)
{
    checked_binding = hd_mpi_here.site;
    if (hd_phase_governs(function))
        report_untimely(hd_mpi_descriptions[function].name);
}

static void check_thread(const char *name, const hd_thread *self)
{
    bool single = level == hd_mpi.THREAD_SINGLE;
    if (level == hd_mpi.THREAD_SERIALIZED) {
        const hd_thread *other = atomic_exchange(&occupant, self);
        if (!other || other == self)
            return;
        HD_MISMATCH("thread-level",
                    "%s is called while another thread is in MPI, under "
                    "MPI_THREAD_SERIALIZED." ASK_FOR_MORE,
                    name);
    } else if (self != main_thread) {
        HD_MISMATCH("thread-level",
                    "%s is called by a thread that did not start MPI, under %s." ASK_FOR_MORE, name,
                    single ? "MPI_THREAD_SINGLE" : "MPI_THREAD_FUNNELED");
    } else {
        if (single && in_parallel_region && in_parallel_region())
            HD_MISMATCH("thread-level",
                        "%s is called in a parallel region, under MPI_THREAD_SINGLE." ASK_FOR_MORE,
                        name);
        return;
    }
    hd_mpi_concurrent = true;
}

static void set_inside(bool is_inside)
{
    atomic_bool *inside = hd_thread_storage(hd_thread_self, &inside_key);
    if (inside)
        atomic_store_explicit(inside, is_inside, memory_order_relaxed);
}

bool hd_phase_enter(const heddle_mpi_call *call)
{
    if (!hd_mpi_running) {
        if (call->site != checked_binding)
            report_untimely(call->description->name);
        return false;
    }
    if (started && hd_thread_self) {
        set_inside(true);
        if (level != hd_mpi.THREAD_MULTIPLE)
            check_thread(call->description->name, hd_thread_self);
    }
    return true;
}

void hd_phase_leave(void)
{
    const hd_thread *self = hd_thread_self;
    if (!started || !self)
        return;
    set_inside(false);
    if (level == hd_mpi.THREAD_SERIALIZED)
        atomic_compare_exchange_strong(&occupant, &self, NULL);
}

void hd_phase_before_init(const heddle_mpi_call *call)
{
    if (started)
        hd_mismatch_at(hd_call_path(),
                       (hd_related){.message = "first started here", .path = init_path},
                       "init-twice", "%s is called, but MPI can be started only once.",
                       call->description->name);
}

void hd_phase_after_init(void)
{
    heddle_MPI_Query_thread(&hd_mpi_direct, &level);
    if (hd_mpi_concurrent || !hd_thread_self)
        level = hd_mpi.THREAD_MULTIPLE;
    in_parallel_region =
        (int (*)(void))(uintptr_t)hd_definition_in("omp_in_parallel", RTLD_DEFAULT);
    main_thread = hd_thread_self;
    init_path = hd_call_path();
    started = owes_finalize = true;
}

void hd_phase_note_session(void)
{
    level = hd_mpi.THREAD_MULTIPLE;
}

void hd_phase_before_finalize(void)
{
    owes_finalize = false;
    if (!main_thread || !hd_thread_self)
        return;
    if (hd_thread_self != main_thread && level >= hd_mpi.THREAD_SERIALIZED)
        HD_MISMATCH("thread-level", "MPI_Finalize is called by a thread that did not start MPI.");
    for (uint32_t number = 0; number < hd_thread_count(); number++) {
        hd_thread *other = hd_thread_at(number);
        atomic_bool *inside = other ? hd_thread_storage_if_any(other, &inside_key) : NULL;
        if (other != hd_thread_self && inside && *inside)
            HD_MISMATCH("thread-level", "MPI_Finalize is called while another thread is in MPI.");
    }
}

void hd_phase_excuse_finalize(void)
{
    owes_finalize = false;
}

static void process_start(bool forked)
{
    if (forked)
        started = owes_finalize = false;
}

/* MPI ends a job through exit() from inside a call. */
static void process_end(hd_ending ending)
{
    atomic_bool *inside = owes_finalize && hd_thread_self
                              ? hd_thread_storage_if_any(hd_thread_self, &inside_key)
                              : NULL;
    if (ending == HD_ENDING_EXIT && owes_finalize && !(inside && *inside))
        hd_fault_add(
            &(hd_fault){.kind = HD_FAULT_MPI_MISMATCH, .rule = "no-finalize", .path = init_path},
            "The process that started MPI here ended without MPI_Finalize.");
}

const hd_service hd_service_phases = {.process_start = process_start, .process_end = process_end};
