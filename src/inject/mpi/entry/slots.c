/* The exported names, in the order of their slots. */
#include "inject/mpi/entry/entry.h"

/* Arrays in place of pointers, so that loading the library relocates nothing here. */
static const struct {
    uint16_t function;
    char name[46];
} slots[] = {
#define HD_MPI_C_ENTRY(name) {0, #name},
#define HD_MPI_FORTRAN_ENTRY(name, function) {function, #name},
#include "mpi/entries.inc"
};

const uint32_t hd_mpi_slot_count = HD_COUNT(slots);
void *_Atomic hd_mpi_routes[HD_COUNT(slots)];
void *_Atomic hd_mpi_fortran_targets[HD_COUNT(slots)];

const char *hd_mpi_slot_name(uint32_t slot)
{
    return slots[slot].name;
}

heddle_mpi_function hd_mpi_slot_function(uint32_t slot)
{
    return slot < HD_MPI_C_ENTRIES ? slot / 2 : slots[slot].function;
}
