/* A Fortran name only notes what the program called, and where. The MPI's own binding then converts
 * the arguments, and its call of the C function is the one that goes through the stack. */
#include "inject/mpi/entry/entry.h"
#include "inject/mpi/entry/stack.h"

/* Beyond the C parameters: the error code, and the hidden lengths of up to two strings. */
#define EXTRA_WORDS 3

void (*hd_mpi_untimely_binding)(heddle_mpi_function function);

static hd_mpi_result invoke(void *target, const heddle_mpi_description *description,
                            const uintptr_t registers[6], const uintptr_t *frame)
{
    typedef uintptr_t word;
    typedef int64_t function(word, word, word, word, word, word, word, word, word, word, word, word,
                             word, word, word, word);
    if (description->result == HEDDLE_MPI_TYPE_DOUBLE)
        return (hd_mpi_result){.real = ((double (*)(void))(word)target)()};
    word s[HEDDLE_MPI_ARGS_MAX + EXTRA_WORDS - 6] = {0};
    for (int i = 6; i < description->arity + EXTRA_WORDS; i++)
        s[i - 6] = ((const volatile word *)frame)[i - 5];
    const word *r = registers;
    return (hd_mpi_result){.integer = ((function *)(word)target)(r[0], r[1], r[2], r[3], r[4], r[5],
                                                                 s[0], s[1], s[2], s[3], s[4], s[5],
                                                                 s[6], s[7], s[8], s[9])};
}

hd_mpi_result hd_mpi_dispatch_fortran(uintptr_t a0, uintptr_t a1, uintptr_t a2, uintptr_t a3,
                                      uintptr_t a4, uintptr_t a5, uintptr_t slot)
{
    const uintptr_t registers[] = {a0, a1, a2, a3, a4, a5}, *frame = HD_MPI_CALLER_FRAME();
    uintptr_t site = frame[0];
    heddle_mpi_function function = hd_mpi_slot_function(slot);
    const heddle_mpi_description *description = &hd_mpi_descriptions[function];
    void *target = hd_mpi_fortran_target(slot, site);
    hd_mpi_place outer = hd_mpi_place_around(frame);
    if (outer.level != HD_MPI_OUTSIDE &&
        (outer.level > HD_MPI_OUTSIDE || *hd_mpi_slot_name(slot) == 'p' ||
         !hd_mpi_called_back(&outer, site)))
        return invoke(target, description, registers, frame);

    hd_mpi_here = (hd_mpi_place){HD_MPI_IN_BINDING, 2 * function, site, (uintptr_t)frame};
    if (HD_UNLIKELY(!hd_mpi_running) && hd_mpi_untimely_binding)
        hd_mpi_untimely_binding(function);
    hd_mpi_result result = invoke(target, description, registers, frame);
    if (hd_mpi_here.level == HD_MPI_IN_BINDING) {
        heddle_mpi_call call = {0};
        hd_mpi_call_init(&call, 2 * function, site);
        hd_mpi_stack_tell_fortran_only(&call);
    }
    hd_mpi_here = outer;
    return result;
}
