#include "inject/check/mpi/validity/validity.h"

#include "inject/check/mpi/mismatch.h"
#include "inject/mpi/entry/arguments.h"
#include "inject/mpi/entry/constants.h"
#include "inject/mpi/state/comms.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef bool rule(const heddle_mpi_call *call, int position);

static rule *rules[HEDDLE_MPI_FUNCTIONS][HEDDLE_MPI_ARGS_MAX];

bool hd_reject_argument(const heddle_mpi_call *call, int position, const char *format, ...)
{
    char problem[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    HD_MISMATCH(HD_INVALID_ARGUMENT, "The argument `%s` of %s %s.",
                hd_mpi_parameter(call->description, position)->name, call->description->name,
                problem);
    return false;
}

bool hd_datatype_is_null(heddle_mpi_handle datatype)
{
    return !datatype || datatype == hd_mpi.DATATYPE_NULL;
}

static bool is_set(const heddle_mpi_call *call, int position)
{
    return call->args.words[position] || hd_reject_argument(call, position, "is NULL");
}

static bool is_status(const heddle_mpi_call *call, int position)
{
    return !hd_mpi.STATUS_IGNORE || is_set(call, position);
}

static bool is_handle(const heddle_mpi_call *call, int position)
{
    heddle_mpi_type type = hd_mpi_parameter(call->description, position)->type;
    heddle_mpi_handle handle = call->args.words[position];
    bool may_be_null = type == HEDDLE_MPI_TYPE_REQUEST || type == HEDDLE_MPI_TYPE_INFO;
    return is_set(call, position) &&
           (handle != hd_mpi_null_handle(type) || may_be_null ||
            hd_reject_argument(call, position, "is %s", hd_mpi_constant_name(type, handle)));
}

static bool is_amount(const heddle_mpi_call *call, int position)
{
    int64_t value = hd_mpi_integer_at(call, position, 0);
    return value >= 0 || hd_reject_argument(call, position, "is negative: %" PRId64, value);
}

static bool is_positive(const heddle_mpi_call *call, int position)
{
    int64_t value = hd_mpi_integer_at(call, position, 0);
    return value > 0 ||
           hd_reject_argument(call, position, "is %" PRId64 ", but must be positive", value);
}

static bool is_color(const heddle_mpi_call *call, int position)
{
    return (int)call->args.words[position] == hd_mpi.UNDEFINED || is_amount(call, position);
}

/* An array with as many elements as the first argument says. */
static bool is_list(const heddle_mpi_call *call, int position)
{
    const heddle_mpi_parameter *parameter = hd_mpi_parameter(call->description, position);
    int64_t count = hd_mpi_integer_at(call, 0, 0);
    if (count > 0 &&
        !(parameter->type == HEDDLE_MPI_TYPE_STATUS ? is_status : is_set)(call, position))
        return false;
    bool types = parameter->type == HEDDLE_MPI_TYPE_DATATYPE;
    bool lengths = parameter->name[0] == 'b';
    for (int64_t i = 0; (types || lengths) && i < count; i++)
        if (types ? hd_datatype_is_null(hd_mpi_handle_at(call, position, (size_t)i))
                  : hd_mpi_integer_at(call, position, (size_t)i) < 0)
            return hd_reject_argument(call, position, "has a %s at index %" PRId64,
                                      types ? "null handle" : "negative length", i);
    return true;
}

static bool is_rank(const heddle_mpi_call *call, int position)
{
    const int8_t *at = call->description->at;
    const hd_mpi_comm *comm = hd_mpi_comm_of(call);
    int rank = (int)call->args.words[position];
    bool root = position == at[HEDDLE_MPI_ARG_ROOT];
    if (!comm || (rank >= 0 && rank < comm->peers) ||
        (rank == hd_mpi.PROC_NULL && (!root || comm->inter)) ||
        (rank == hd_mpi.ANY_SOURCE && position == at[HEDDLE_MPI_ARG_SOURCE]) ||
        (rank == hd_mpi.ROOT && root && comm->inter))
        return true;
    return hd_reject_argument(call, position, "is %d, but the ranks of its %s are 0 to %d", rank,
                              comm->type == HEDDLE_MPI_TYPE_WIN ? "window" : "communicator",
                              comm->peers - 1);
}

static int largest_tag(void)
{
    static _Atomic int largest;
    int *value, found = 0;
    if (!largest && hd_mpi_comm_find(hd_mpi.COMM_WORLD) &&
        !heddle_MPI_Comm_get_attr(&hd_mpi_direct, hd_mpi.COMM_WORLD, hd_mpi.TAG_UB, &value,
                                  &found) &&
        found)
        largest = *value;
    return largest ? largest : INT32_MAX;
}

static bool is_tag(const heddle_mpi_call *call, int position)
{
    int tag = (int)call->args.words[position];
    if ((tag >= 0 && tag <= largest_tag()) ||
        (tag == hd_mpi.ANY_TAG && position == call->description->at[HEDDLE_MPI_ARG_RECV_TAG]))
        return true;
    return hd_reject_argument(call, position, "is %d, but tags go from 0 to %d", tag,
                              largest_tag());
}

static bool is_named(const heddle_mpi_parameter *parameter, const char *name)
{
    return strcmp(parameter->name, name) == 0;
}

static rule *rule_of_handle(const heddle_mpi_description *function,
                            const heddle_mpi_parameter *parameter)
{
    /* These are ignored at some ranks, or may be null. */
    if (is_named(parameter, "peer_comm") || is_named(parameter, "remote_group") ||
        strstr(function->name, "_get_name") || parameter->type == HEDDLE_MPI_TYPE_FILE ||
        (parameter->type == HEDDLE_MPI_TYPE_INFO && function->at[HEDDLE_MPI_ARG_ROOT] >= 0))
        return NULL;
    bool with_buffers =
        parameter->type == HEDDLE_MPI_TYPE_DATATYPE || parameter->type == HEDDLE_MPI_TYPE_OP;
    return with_buffers && function->kind <= HEDDLE_MPI_KIND_TRANSFER ? NULL : is_handle;
}

static rule *rule_of_integer(const heddle_mpi_description *function,
                             const heddle_mpi_parameter *parameter)
{
    static const char amounts[][14] = {"count",   "blocklength", "size",       "ndims",       "n",
                                       "incount", "outcount",    "partitions", "target_count"};
    if (is_named(parameter, "disp_unit"))
        return is_positive;
    if (is_named(parameter, "color"))
        return is_color;
    if (function->kind == HEDDLE_MPI_KIND_COLLECTIVE ||
        function->base == HEDDLE_MPI_Buffer_attach ||
        function->base == HEDDLE_MPI_Comm_spawn_multiple)
        return NULL;
    for (size_t i = 0; i < HD_COUNT(amounts); i++)
        if (is_named(parameter, amounts[i]))
            return is_amount;
    return NULL;
}

static rule *rule_of(const heddle_mpi_description *function, int position)
{
    const heddle_mpi_parameter *parameter = hd_mpi_parameter(function, position);
    if (parameter->shape == HEDDLE_MPI_ARRAY)
        return is_named(hd_mpi_parameter(function, 0), "count") &&
                       function->kind != HEDDLE_MPI_KIND_NEW_COMM
                   ? is_list
                   : NULL;
    if (parameter->shape == HEDDLE_MPI_POINTER)
        return parameter->type == HEDDLE_MPI_TYPE_VOID                             ? NULL
               : parameter->type == HEDDLE_MPI_TYPE_STATUS && !parameter->is_const ? is_status
                                                                                   : is_set;
    if (hd_mpi_type_is_handle(parameter->type))
        return rule_of_handle(function, parameter);
    if (parameter->type == HEDDLE_MPI_TYPE_RANK)
        return is_rank;
    if (parameter->type == HEDDLE_MPI_TYPE_TAG)
        return function->kind <= HEDDLE_MPI_KIND_PROBE ? is_tag : NULL;
    return rule_of_integer(function, parameter);
}

void hd_validity_prepare(void)
{
    for (heddle_mpi_function function = 0; function < HEDDLE_MPI_FUNCTIONS; function++)
        for (int position = 0; position < hd_mpi_descriptions[function].arity; position++)
            rules[function][position] = rule_of(&hd_mpi_descriptions[function], position);
}

bool hd_arguments_are_valid(const heddle_mpi_call *call)
{
    rule *const *own = rules[call->function];
    for (int position = 0; position < call->description->arity; position++)
        if (own[position] && !own[position](call, position))
            return false;
    return true;
}
