#include "inject/mpi/entry/constants.h"

#include "inject/interpose/linux/definitions.h"

#include <dlfcn.h>
#include <string.h>

typedef struct {
    uint8_t type, size;
    uint16_t offset;
    int32_t values[HEDDLE_MPI_ABI_UNKNOWN];
    char name[32];
    char open_mpi_symbol[36];
} constant;

static const constant constants[] = {
#define HD_MPI_CONSTANT(type, field, name, mpich, standard, open_mpi, symbol) \
    {type,                                                                    \
     sizeof hd_mpi.field,                                                     \
     offsetof(heddle_mpi_library, field),                                     \
     {mpich, standard, open_mpi},                                             \
     name,                                                                    \
     symbol},
#include "mpi/constants.inc"
};

/* A program may hold its own copy of one of Open MPI's objects, and that is the one in use. */
static intptr_t open_mpi_object(const char *symbol, void *scope)
{
    void *address = hd_definition_in(symbol, RTLD_DEFAULT);
    return (intptr_t)(address ? address : hd_definition_in(symbol, scope));
}

static void set(const constant *which, intptr_t wide)
{
    /* Narrow handles are compared without their sign. */
    if (which->type < HEDDLE_MPI_TYPE_FILE && hd_mpi.handle_size == sizeof(uint32_t))
        wide = (uint32_t)wide;
    int narrow = (int)wide;
    memcpy((char *)&hd_mpi + which->offset,
           which->size == sizeof wide ? (const void *)&wide : &narrow, which->size);
}

void hd_mpi_constants_fill(void *scope)
{
    heddle_mpi_abi abi = hd_mpi.identity.abi;
    for (const constant *each = constants; each < constants + HD_COUNT(constants); each++)
        set(each, abi == HEDDLE_MPI_ABI_OPEN_MPI && *each->open_mpi_symbol
                      ? open_mpi_object(each->open_mpi_symbol, scope)
                      : each->values[abi]);
}

void hd_mpi_constants_ask(hd_site_query *ask)
{
    for (const constant *each = constants; each < constants + HD_COUNT(constants); each++) {
        intptr_t value;
        if (!ask(each->name, &value))
            value = INT32_MIN + (each - constants);
        set(each, value);
    }
}

const char *hd_mpi_constant_name(heddle_mpi_type type, uintptr_t value)
{
    for (const constant *each = constants; each < constants + HD_COUNT(constants); each++) {
        const void *field = (const char *)&hd_mpi + each->offset;
        if (each->type == type && (each->size == sizeof(int) ? *(const int *)field == (int)value
                                                             : *(const uintptr_t *)field == value))
            return each->name;
    }
    return NULL;
}
