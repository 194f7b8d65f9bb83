#include "inject/mpi/state/completion.h"

#include "core/memory/pool.h"
#include "inject/mpi/entry/arguments.h"

#define ON_STACK 16

/* The requests that a call has statuses for: `count` of them, at `indices` or else the first. */
typedef struct {
    int count;
    const int *indices;
} outcome;

static outcome outcome_of(const heddle_mpi_call *call, int error, int requests)
{
    const heddle_mpi_args *args = &call->args;
    /* After an error the flag may be unset, but each status says whether its request is over. */
    if (!error && heddle_mpi_has_arg(call, HEDDLE_MPI_ARG_FLAG) &&
        !*(const int *)heddle_mpi_arg(call, HEDDLE_MPI_ARG_FLAG))
        return (outcome){0};
    switch (call->function) {
    case HEDDLE_MPI_Waitany:
    case HEDDLE_MPI_Testany:
        return (outcome){args->Waitany.index != NULL, args->Waitany.index};
    case HEDDLE_MPI_Waitsome:
    case HEDDLE_MPI_Testsome:
        return (outcome){HD_MIN(*args->Waitsome.outcount, requests), args->Waitsome.indices};
    default:
        return (outcome){requests, NULL};
    }
}

static bool is_error_in_status(int error)
{
    int error_class = 0;
    heddle_MPI_Error_class(&hd_mpi_direct, error, &error_class);
    return error_class == hd_mpi.ERR_IN_STATUS;
}

static void report(const heddle_mpi_call *call, int error, const heddle_mpi_handle *before,
                   int count, hd_mpi_completed *completed, void *context)
{
    if (error && !is_error_in_status(error)) {
        for (int i = 0; i < count; i++)
            if (before[i] != hd_mpi_request_at(call, i))
                completed(before[i], NULL, context);
        return;
    }
    const char *statuses = (const char *)heddle_mpi_arg(call, HEDDLE_MPI_ARG_STATUS);
    outcome done = outcome_of(call, error, count);
    for (int i = 0; i < done.count; i++) {
        int index = done.indices ? done.indices[i] : i;
        int own_error = error ? heddle_mpi_envelope_at(&hd_mpi, statuses, i).error : 0;
        if (index >= 0 && index < count && before[index] != hd_mpi.REQUEST_NULL &&
            own_error != hd_mpi.ERR_PENDING)
            completed(before[index], own_error ? NULL : statuses + i * hd_mpi.status_size, context);
    }
}

int hd_mpi_next_completing(heddle_mpi_call *call, hd_mpi_completed *completed, void *context)
{
    enum {
        WORDS_EACH = 1 + sizeof(heddle_mpi_status) / sizeof(uint64_t)
    };
    uint64_t on_stack[ON_STACK * WORDS_EACH];
    int count = hd_mpi_request_count(call);
    uint64_t *large = count > ON_STACK ? hd_pool_take(count * sizeof(uint64_t) * WORDS_EACH) : NULL;
    if (!count || (count > ON_STACK && !large))
        return heddle_mpi_next(call);

    heddle_mpi_handle *before = large ? large : on_stack;
    for (int i = 0; i < count; i++)
        before[i] = hd_mpi_request_at(call, i);
    heddle_mpi_status *spare = (heddle_mpi_status *)(before + count);
    hd_mpi_want_status(call, spare);
    int error = heddle_mpi_next(call);
    report(call, error, before, count, completed, context);
    hd_mpi_return_status(call, spare);
    hd_pool_give(large);
    return error;
}
