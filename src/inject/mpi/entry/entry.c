/* Decides whose call has arrived at a C name. The libraries call their own exported names, and so
 * do Fortran bindings and tools, but each of the program's calls must count once. */
#include "inject/mpi/entry/entry.h"

#include "inject/mpi/entry/arguments.h"
#include "inject/mpi/entry/hoist.h"
#include "inject/mpi/entry/python.h"
#include "inject/mpi/entry/stack.h"
#include "inject/mpi/entry/wrappers.h"

hd_mpi_way *_Atomic hd_mpi_ways[HD_MPI_C_ENTRIES];

static HD_NOINLINE uintptr_t site_past_wrappers(void)
{
    static _Atomic bool has_seen_python;
    uintptr_t site = hd_mpi_skip_wrappers(&hd_mpi_here);
    /* From now on every call must say whether it comes from a line. */
    if (!has_seen_python && hd_python_site_frame(site)) {
        hd_mpi_close_short_ways();
        has_seen_python = true;
    }
    return site;
}

/* A call of the program's own, from one of its callbacks. */
static int run_called_back(heddle_mpi_call *call, const uintptr_t *frame, hd_mpi_place outer)
{
    hd_mpi_here = (hd_mpi_place){HD_MPI_IN_LIBRARY, call->entry, call->site, (uintptr_t)frame};
    if (hd_mpi_has_wrappers)
        call->site = site_past_wrappers();
    int error = hd_mpi_stack_run(call, HD_MPI_OUTSIDE);
    hd_mpi_here = outer;
    return error;
}

static HD_NOINLINE int run_nested(heddle_mpi_call *call, const uintptr_t *frame)
{
    if (hd_mpi_here.level == HD_MPI_FROM_HOISTED)
        return hd_mpi_run_from_hoisted(call);
    hd_mpi_place outer = hd_mpi_place_around(frame);
    bool by_pmpi = call->entry & 1;
    int level = HD_MPI_OUTSIDE;
    if (outer.level > HD_MPI_OUTSIDE) {
        /* A tool's own call. It ends where the program's would have. */
        call->entry = 2 * call->function + (outer.entry & 1);
        call->site = outer.site;
        level = outer.level;
    } else if (outer.level == HD_MPI_IN_BINDING &&
               hd_mpi_same_operation(call->function, outer.entry / 2)) {
        call->site = outer.site;
        hd_mpi_here.entry = call->entry;
        outer.level = HD_MPI_AFTER_BINDING;
    } else if (outer.level == HD_MPI_OUTSIDE ||
               (!by_pmpi && hd_mpi_called_back(&outer, call->site))) {
        return run_called_back(call, frame, outer);
    } else {
        if (outer.level == HD_MPI_IN_BINDING || outer.level == HD_MPI_AFTER_BINDING)
            hd_mpi_note_bindings_call(call);
        return hd_mpi_invoke(call, hd_mpi_targets[call->entry]);
    }
    hd_mpi_here.level = HD_MPI_IN_LIBRARY;
    int error = hd_mpi_stack_run(call, level);
    hd_mpi_here = outer;
    return error;
}

static HD_ALWAYS_INLINE hd_mpi_result dispatch(uintptr_t a0, uintptr_t a1, uintptr_t a2,
                                               uintptr_t a3, uintptr_t a4, uintptr_t a5,
                                               uintptr_t entry, const uintptr_t *frame)
{
    const hd_mpi_chain *chain = &hd_mpi_chains[entry / 2];
    heddle_mpi_call call;
    uintptr_t *words = call.args.words;
    words[0] = a0 & chain->masks[0], words[1] = a1 & chain->masks[1];
    words[2] = a2 & chain->masks[2], words[3] = a3 & chain->masks[3];
    words[4] = a4 & chain->masks[4], words[5] = a5 & chain->masks[5];
    /* Unrolled, so that the processor need not wait to learn where each store goes. */
#pragma GCC unroll 7
    for (uint32_t i = 6; i < HEDDLE_MPI_ARGS_MAX; i++) {
        if (i >= chain->arity)
            break;
        words[i] = chain->narrow >> i & 1 ? (uint32_t)frame[i - 5] : frame[i - 5];
    }
    hd_mpi_call_init(&call, (uint32_t)entry, frame[0]);

    int error;
    if (HD_LIKELY(hd_mpi_here.level == HD_MPI_OUTSIDE)) {
        hd_mpi_here = (hd_mpi_place){HD_MPI_IN_LIBRARY, call.entry, frame[0], (uintptr_t)frame};
        if (HD_UNLIKELY(hd_mpi_has_wrappers))
            call.site = site_past_wrappers();
        call.next = chain->first + 1;
        error = chain->first->wrapper(&call, chain->first->state);
        hd_mpi_here.level = HD_MPI_OUTSIDE;
    } else {
        error = run_nested(&call, frame);
    }
    if (HD_LIKELY(call.description->result == HEDDLE_MPI_TYPE_ERROR))
        return (hd_mpi_result){.integer = error};
    return (hd_mpi_result){call.value.integer, call.value.real};
}

hd_mpi_result hd_mpi_dispatch(uintptr_t a0, uintptr_t a1, uintptr_t a2, uintptr_t a3, uintptr_t a4,
                              uintptr_t a5, uintptr_t entry)
{
    return dispatch(a0, a1, a2, a3, a4, a5, entry, HD_MPI_CALLER_FRAME());
}

hd_mpi_result hd_mpi_dispatch_at(uintptr_t a0, uintptr_t a1, uintptr_t a2, uintptr_t a3,
                                 uintptr_t a4, uintptr_t a5, uintptr_t entry,
                                 const uintptr_t *frame)
{
    return dispatch(a0, a1, a2, a3, a4, a5, entry, frame);
}

void hd_mpi_close_short_ways(void)
{
    for (uint32_t entry = 0; entry < HD_MPI_C_ENTRIES; entry++)
        atomic_store_explicit(&hd_mpi_ways[entry], hd_mpi_dispatch, memory_order_relaxed);
}
