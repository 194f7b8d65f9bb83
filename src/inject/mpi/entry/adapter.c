#include "inject/mpi/entry/adapter.h"

#include "core/base/string_builder.h"
#include "core/format/mpi_loaded.h"
#include "core/unwind/modules.h"
#include "inject/interpose/linux/definitions.h"
#include "inject/mpi/entry/constants.h"
#include "inject/mpi/entry/site.h"

#include <stdio.h>
#include <string.h>

static const struct {
    size_t handle_size, status_size, source_at;
} layouts[] = {
    [HEDDLE_MPI_ABI_MPICH] = {sizeof(int), sizeof(hd_mpich_status),
                              offsetof(hd_mpich_status, envelope)},
    [HEDDLE_MPI_ABI_STANDARD] = {sizeof(void *), sizeof(hd_standard_status), 0},
    [HEDDLE_MPI_ABI_OPEN_MPI] = {sizeof(void *), sizeof(hd_open_mpi_status), 0},
};

heddle_mpi_library hd_mpi;
const heddle_mpi_call hd_mpi_direct = {.mpi = &hd_mpi, .entry = 1};
void *hd_mpi_targets[HD_MPI_C_ENTRIES];

static bool has_function(heddle_mpi_function function)
{
    return function < HEDDLE_MPI_FUNCTIONS && hd_mpi_targets[2 * function + 1];
}

static void find_targets(void *scope)
{
    for (size_t function = 0; function < HEDDLE_MPI_FUNCTIONS; function++) {
        char name[sizeof hd_mpi_descriptions->name + 1];
        snprintf(name, sizeof name, "P%s", hd_mpi_descriptions[function].name);
        hd_mpi_targets[2 * function] = hd_definition_in(name + 1, scope);
        hd_mpi_targets[2 * function + 1] = hd_definition_in(name, scope);
    }
}

static size_t site_size(hd_site_query *ask, const char *fact)
{
    intptr_t size = 0;
    ask(fact, &size);
    return (size_t)size;
}

static bool adapt_to_site(void *scope)
{
    hd_site_query *ask = hd_mpi_site_adapter(scope);
    if (!ask)
        return false;
    hd_mpi.identity.abi = HEDDLE_MPI_ABI_SITE;
    hd_mpi.handle_size = site_size(ask, HD_SITE_HANDLE_SIZE);
    hd_mpi.status_size = site_size(ask, HD_SITE_STATUS_SIZE);
    hd_mpi.status_source_at = site_size(ask, HD_SITE_SOURCE_AT);
    hd_mpi_constants_ask(ask);
    return true;
}

bool hd_mpi_adapt(void *scope)
{
    hd_mpi.identity = hd_mpi_identify_loaded(hd_definition_in, scope);
    heddle_mpi_abi abi = hd_mpi.identity.abi;
    if (abi != HEDDLE_MPI_ABI_UNKNOWN) {
        hd_mpi.handle_size = layouts[abi].handle_size;
        hd_mpi.status_size = layouts[abi].status_size;
        hd_mpi.status_source_at = layouts[abi].source_at;
        hd_mpi_constants_fill(scope);
    } else if (!adapt_to_site(scope)) {
        return false;
    }
    hd_mpi.descriptions = hd_mpi_descriptions;
    hd_mpi.parameters = hd_mpi_parameters;
    hd_mpi.has = has_function;
    find_targets(scope);
    return true;
}

/* Every parameter is an integer or a pointer, and the caller pops them, so surplus ones are
 * harmless and three signatures serve all functions. */
int hd_mpi_invoke(heddle_mpi_call *call, void *target)
{
    typedef uintptr_t word;
    typedef int64_t short_function(word, word, word, word, word, word);
    typedef int64_t long_function(word, word, word, word, word, word, word, word, word, word, word,
                                  word, word);
    const heddle_mpi_description *description = call->description;
    const word *a = call->args.words;
    if (HD_UNLIKELY(!target))
        call->value.integer = hd_mpi.ERR_OTHER;
    else if (description->arity > 6)
        call->value.integer = ((long_function *)(word)target)(
            a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12]);
    else if (HD_UNLIKELY(description->result == HEDDLE_MPI_TYPE_DOUBLE))
        call->value.real = ((double (*)(void))(word)target)();
    else
        call->value.integer = ((short_function *)(word)target)(a[0], a[1], a[2], a[3], a[4], a[5]);

    if (HD_LIKELY(description->result == HEDDLE_MPI_TYPE_ERROR))
        return (int)call->value.integer;
    if (description->result < HEDDLE_MPI_TYPE_FILE && hd_mpi.handle_size == sizeof(uint32_t))
        call->value.integer = (uint32_t)call->value.integer;
    return 0;
}

bool hd_mpi_owns_code(uintptr_t address)
{
    const hd_module *module = hd_module_find(address);
    if (!module)
        return false;
    if (module->code_class == HD_CLASS_MPI)
        return true;
    uintptr_t init = (uintptr_t)hd_mpi_targets[2 * HEDDLE_MPI_Init + 1];
    return init >= module->start && init < module->end;
}

hd_mpi_type_envelope hd_mpi_ask_envelope(heddle_mpi_handle datatype)
{
    int narrow[3] = {0}, combiner = hd_mpi.COMBINER_NAMED;
    int64_t wide[4] = {0};
    if (hd_mpi.has(HEDDLE_MPI_Type_get_envelope_c))
        heddle_MPI_Type_get_envelope_c(&hd_mpi_direct, datatype, &wide[0], &wide[1], &wide[2],
                                       &wide[3], &combiner);
    else
        heddle_MPI_Type_get_envelope(&hd_mpi_direct, datatype, &narrow[0], &narrow[1], &narrow[2],
                                     &combiner);
    return (hd_mpi_type_envelope){narrow[2] + wide[3], combiner};
}

int hd_mpi_error_class(int error)
{
    int error_class = error;
    if (error)
        heddle_MPI_Error_class(&hd_mpi_direct, error, &error_class);
    return error_class;
}

uint64_t hd_mpi_ask_status_bytes(const void *status)
{
    int64_t bytes = 0;
    if (has_function(HEDDLE_MPI_Get_count_c))
        heddle_MPI_Get_count_c(&hd_mpi_direct, status, hd_mpi.BYTE, &bytes);
    else
        heddle_MPI_Get_elements_x(&hd_mpi_direct, status, hd_mpi.BYTE, &bytes);
    return bytes < 0 ? 0 : (uint64_t)bytes;
}

bool hd_mpi_ask_status_cancelled(const void *status)
{
    int cancelled = 0;
    heddle_MPI_Test_cancelled(&hd_mpi_direct, status, &cancelled);
    return cancelled;
}
