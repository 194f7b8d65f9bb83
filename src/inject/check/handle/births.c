#include "inject/check/handle/births.h"

#include "inject/mpi/entry/adapter.h"

uint16_t hd_births_positions(const heddle_mpi_description *function, uint16_t used)
{
    uint16_t positions = 0;
    for (int i = 0; i < function->arity; i++) {
        const heddle_mpi_parameter *parameter = hd_mpi_parameter(function, i);
        if (hd_handle_noun(parameter->type) && (parameter->shape == HEDDLE_MPI_POINTER ||
                                                (parameter->shape == HEDDLE_MPI_ARRAY &&
                                                 function->base == HEDDLE_MPI_Type_get_contents)))
            positions |= 1U << i;
    }
    return positions & ~used;
}

/* These return the same handle each time, and it stays MPI's. */
static bool only_lends(heddle_mpi_function base)
{
    return base == HEDDLE_MPI_Comm_get_parent || base == HEDDLE_MPI_Type_match_size ||
           base == HEDDLE_MPI_Type_create_f90_real || base == HEDDLE_MPI_Type_create_f90_integer ||
           base == HEDDLE_MPI_Type_create_f90_complex || base == HEDDLE_MPI_Type_get_value_index ||
           base == HEDDLE_MPI_T_cvar_get_info || base == HEDDLE_MPI_T_pvar_get_info;
}

/* These return predefined types as they are, and others as references that must be freed. */
static bool reveals_types(heddle_mpi_function base)
{
    return base == HEDDLE_MPI_Type_get_contents || base == HEDDLE_MPI_File_get_view;
}

static bool starts_uncommitted(const heddle_mpi_call *call, const hd_handle *before)
{
    heddle_mpi_function base = call->description->base;
    if (reveals_types(base))
        return before && before->lives && before->is_uncommitted;
    if (base != HEDDLE_MPI_Type_dup)
        return !only_lends(base);
    const hd_handle *original = hd_handle_find(HEDDLE_MPI_TYPE_DATATYPE, call->args.words[0]);
    return original && original->lives && original->is_uncommitted;
}

static hd_life *note(const heddle_mpi_call *call, heddle_mpi_type type, uintptr_t variable,
                     hd_deed birth)
{
    heddle_mpi_function base = call->description->base;
    heddle_mpi_handle handle = hd_handle_read(type, variable, 0);
    const hd_handle *before = hd_handle_find(type, handle);
    if ((only_lends(base) || reveals_types(base)) && before && before->lives &&
        before->newest->is_lent)
        return NULL;
    bool uncommitted = type == HEDDLE_MPI_TYPE_DATATYPE && starts_uncommitted(call, before);
    hd_life *life = hd_life_begin(type, handle, variable, birth);
    if (!life)
        return NULL;
    life->is_lent = only_lends(base);
    if (type == HEDDLE_MPI_TYPE_DATATYPE)
        hd_handle_find(type, handle)->is_uncommitted = uncommitted;
    return life;
}

static void note_request(const heddle_mpi_call *call, hd_life *life, hd_loan *loan)
{
    if (!life) {
        hd_loan_free(loan);
        return;
    }
    life->loan = loan;
    life->is_active = !(call->description->flags & HEDDLE_MPI_PERSISTENT);
    if (life->is_active)
        hd_loan_open(loan, life->birth);
}

void hd_births_note(const heddle_mpi_call *call, uint16_t positions, hd_loan *loan)
{
    hd_deed birth = hd_deed_of(call);
    for (unsigned left = positions; left; left &= left - 1) {
        int position = __builtin_ctz(left);
        const heddle_mpi_parameter *parameter = hd_mpi_parameter(call->description, position);
        uintptr_t variable = call->args.words[position];
        int64_t count = !variable ? 0
                        : parameter->shape == HEDDLE_MPI_ARRAY
                            ? hd_mpi_ask_envelope(call->args.words[0]).datatypes
                            : 1;
        for (; count > 0; count--, variable += hd_mpi.handle_size) {
            if (reveals_types(call->description->base) &&
                hd_mpi_ask_envelope(hd_handle_read(parameter->type, variable, 0)).combiner ==
                    hd_mpi.COMBINER_NAMED)
                continue;
            hd_mpi_acquire(&hd_handles_lock);
            hd_life *life = note(call, parameter->type, variable, birth);
            if (parameter->type == HEDDLE_MPI_TYPE_REQUEST)
                note_request(call, life, loan);
            hd_mpi_release(&hd_handles_lock);
        }
    }
}
