#include "inject/mpi/state/decode.h"

#include "inject/mpi/entry/adapter.h"
#include "inject/mpi/entry/arguments.h"
#include "inject/mpi/entry/constants.h"
#include "inject/mpi/state/comms.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define ELEMENTS_SHOWN 4
#define CHARACTERS_SHOWN 96

const hd_mpi_annotator *hd_mpi_decode_annotator;

static void add_integer(hd_string_builder *text, int64_t number)
{
    hd_append(text, number < 0 ? "-" : "");
    hd_append_decimal(text, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

static void add_string(hd_string_builder *text, const char *string)
{
    char quoted[CHARACTERS_SHOWN + 8];
    bool cut = strnlen(string, CHARACTERS_SHOWN + 1) > CHARACTERS_SHOWN;
    snprintf(quoted, sizeof quoted, "\"%.*s%s\"", CHARACTERS_SHOWN, string, cut ? "..." : "");
    hd_append(text, quoted);
}

static bool is_int(heddle_mpi_type type)
{
    return type >= HEDDLE_MPI_TYPE_INT && type <= HEDDLE_MPI_TYPE_ERROR;
}

static bool is_number(heddle_mpi_type type)
{
    return type >= HEDDLE_MPI_TYPE_INT && type <= HEDDLE_MPI_TYPE_OFFSET;
}

static bool add_annotated(hd_string_builder *text, heddle_mpi_type type, uintptr_t word,
                          bool is_result)
{
    const hd_mpi_annotator *annotator = hd_mpi_decode_annotator;
    return annotator && annotator->name_handle(text, type, word, is_result);
}

static void add_value(hd_string_builder *text, heddle_mpi_type type, uintptr_t word)
{
    /* Ranks and tags have names only below zero, and plain integers none that could be told. */
    bool nameless = is_number(type) && (type == HEDDLE_MPI_TYPE_INT || (int)word >= 0);
    const char *name = nameless ? NULL : hd_mpi_constant_name(type, word);
    if (name)
        hd_append(text, name);
    else if (is_number(type))
        add_integer(text, is_int(type) ? (int)word : (int64_t)word);
    else if (!word)
        hd_append(text, "NULL");
    else if (type == HEDDLE_MPI_TYPE_TEXT)
        add_string(text, (const char *)word);
    else if (!add_annotated(text, type, word, false))
        hd_append_format(text, "0x%" PRIxPTR, word);
}

static uintptr_t element(heddle_mpi_type type, uintptr_t array, size_t index)
{
    return is_int(type)                  ? (uintptr_t)((const int *)array)[index]
           : type < HEDDLE_MPI_TYPE_FILE ? heddle_mpi_handle_at(&hd_mpi, (const void *)array, index)
                                         : ((const uintptr_t *)array)[index];
}

static void add_name(hd_string_builder *text, const char **separator, const char *name)
{
    hd_append(text, *separator);
    hd_append(text, name);
    hd_append(text, "=");
    *separator = ", ";
}

/* The length of the call's input arrays where one parameter plainly gives it, else -1. */
static int64_t array_length(const heddle_mpi_call *call)
{
    const heddle_mpi_description *function = call->description;
    if (function->base == HEDDLE_MPI_Dist_graph_create ||
        heddle_mpi_has_arg(call, HEDDLE_MPI_ARG_ROOT))
        return -1;
    for (int i = 0; i < function->arity; i++) {
        const heddle_mpi_parameter *parameter = hd_mpi_parameter(function, i);
        if (parameter->shape == HEDDLE_MPI_VALUE &&
            (!strcmp(parameter->name, "count") || !strcmp(parameter->name, "ndims") ||
             !strcmp(parameter->name, "n")))
            return hd_mpi_integer_at(call, i, 0);
    }
    return -1;
}

static void add_array(hd_string_builder *text, heddle_mpi_type type, uintptr_t array,
                      int64_t length)
{
    hd_append(text, "[");
    for (int64_t i = 0; i < HD_MIN(length, ELEMENTS_SHOWN); i++) {
        hd_append(text, i ? ", " : "");
        add_value(text, type, element(type, array, (size_t)i));
    }
    hd_append(text, length > ELEMENTS_SHOWN ? ", ...]" : "]");
}

/* Away from the root, MPI ignores the strings of a spawn or a connection. */
static bool may_read_strings(const heddle_mpi_call *call)
{
    if (!heddle_mpi_has_arg(call, HEDDLE_MPI_ARG_ROOT))
        return true;
    const hd_mpi_comm *comm = hd_mpi_comm_of(call);
    return comm && comm->rank == (int)heddle_mpi_arg(call, HEDDLE_MPI_ARG_ROOT);
}

void hd_mpi_decode_inputs(const heddle_mpi_call *call, hd_string_builder *text)
{
    const char *separator = "";
    if (hd_mpi_decode_annotator)
        hd_mpi_decode_annotator->begin_entry();
    for (int i = 0; i < call->description->arity; i++) {
        const heddle_mpi_parameter *parameter = hd_mpi_parameter(call->description, i);
        heddle_mpi_type type = parameter->type;
        uintptr_t word = call->args.words[i];
        bool by_value = parameter->shape == HEDDLE_MPI_VALUE;
        if (!by_value && type != HEDDLE_MPI_TYPE_VOID && !parameter->is_const &&
            !hd_mpi_reads_through(call->description, i))
            continue;
        add_name(text, &separator, parameter->name);
        if (by_value && (type != HEDDLE_MPI_TYPE_TEXT || may_read_strings(call)))
            add_value(text, type, word);
        else if (word && parameter->shape == HEDDLE_MPI_POINTER && hd_mpi_type_is_handle(type))
            add_value(text, type, element(type, word, 0));
        else if (word && parameter->shape == HEDDLE_MPI_ARRAY && array_length(call) >= 0)
            add_array(text, type, word, array_length(call));
        else
            add_value(text, HEDDLE_MPI_TYPE_VOID, word);
    }
}

static void add_status(hd_string_builder *text, const heddle_mpi_call *call, const void *status)
{
    hd_append(text, "{");
    if (call->description->kind != HEDDLE_MPI_KIND_TRANSFER) {
        heddle_mpi_envelope envelope = heddle_mpi_envelope_at(&hd_mpi, status, 0);
        hd_append(text, "source=");
        add_value(text, HEDDLE_MPI_TYPE_RANK, (uintptr_t)envelope.source);
        hd_append(text, ", tag=");
        add_value(text, HEDDLE_MPI_TYPE_TAG, (uintptr_t)envelope.tag);
        hd_append(text, ", ");
    }
    hd_append(text, "bytes=");
    hd_append_decimal(text, hd_mpi_status_bytes(status));
    hd_append(text, "}");
}

bool hd_mpi_decodes_status(const heddle_mpi_description *function)
{
    return function->at[HEDDLE_MPI_ARG_STATUS] >= 0 && !hd_mpi_completes_requests(function) &&
           function->kind != HEDDLE_MPI_KIND_OTHER && function->kind != HEDDLE_MPI_KIND_CONVERSION;
}

static void add_written(const heddle_mpi_call *call, hd_string_builder *text)
{
    const heddle_mpi_description *function = call->description;
    int8_t flag = function->at[HEDDLE_MPI_ARG_FLAG];
    /* When a flag comes back false, the other outputs hold nothing. */
    bool only_flag = flag >= 0 && hd_mpi_parameter(function, flag)->shape == HEDDLE_MPI_POINTER &&
                     call->args.words[flag] && !*(const int *)call->args.words[flag];
    const char *separator = " -> ";
    for (int i = 0; i < function->arity; i++) {
        const heddle_mpi_parameter *parameter = hd_mpi_parameter(function, i);
        uintptr_t word = call->args.words[i];
        if (parameter->shape != HEDDLE_MPI_POINTER || parameter->is_const || !word ||
            hd_mpi_reads_through(function, i) || (only_flag && i != flag))
            continue;
        if (parameter->type <= HEDDLE_MPI_TYPE_OFFSET) {
            add_name(text, &separator, parameter->name);
            uintptr_t written = element(parameter->type, word, 0);
            if (!add_annotated(text, parameter->type, written, true))
                add_value(text, parameter->type, written);
        } else if (parameter->type == HEDDLE_MPI_TYPE_STATUS && hd_mpi_decodes_status(function) &&
                   word != (uintptr_t)hd_mpi.STATUS_IGNORE) {
            add_name(text, &separator, parameter->name);
            add_status(text, call, (const void *)word);
        }
    }
}

void hd_mpi_decode_outputs(const heddle_mpi_call *call, int error, hd_string_builder *text)
{
    heddle_mpi_type result = call->description->result;
    if (error) {
        hd_append(text, " -> error=");
        add_integer(text, error);
    } else if (result == HEDDLE_MPI_TYPE_DOUBLE) {
        char number[40];
        snprintf(number, sizeof number, " -> %.9g", call->value.real);
        hd_append(text, number);
    } else if (result != HEDDLE_MPI_TYPE_ERROR) {
        hd_append(text, " -> ");
        add_value(text, result, (uintptr_t)call->value.integer);
    } else {
        add_written(call, text);
    }
    if (hd_mpi_decode_annotator)
        hd_mpi_decode_annotator->end_entry(text);
}
