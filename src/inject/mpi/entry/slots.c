#include "inject/mpi/entry/slots.h"

#include "inject/interpose/linux/definitions.h"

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
static void *_Atomic fortran_targets[HD_COUNT(slots)];

const char *hd_mpi_slot_name(uint32_t slot)
{
    return slots[slot].name;
}

heddle_mpi_function hd_mpi_slot_function(uint32_t slot)
{
    return slot < HD_MPI_C_ENTRIES ? slot / 2 : slots[slot].function;
}

static int answer_no(int *flag)
{
    *flag = 0;
    return 0;
}

static void answer_no_in_fortran(int *flag, int *error)
{
    *flag = 0;
    if (error)
        *error = 0;
}

static int fail(void)
{
    return 1;
}

/* Only a program that probed for the name, and so found heddle's, gets here. */
void *hd_mpi_absent(uint32_t slot)
{
    heddle_mpi_function function = hd_mpi_slot_function(slot);
    if (function == HEDDLE_MPI_Initialized || function == HEDDLE_MPI_Finalized)
        return (void *)(slot < HD_MPI_C_ENTRIES ? (uintptr_t)answer_no
                                                : (uintptr_t)answer_no_in_fortran);
    static atomic_bool told;
    if (!atomic_exchange(&told, true))
        hd_mpi_notice(
            "the program called %s, which none of its libraries defines; the call failed.",
            hd_mpi_slot_name(slot));
    return (void *)(uintptr_t)fail;
}

void *hd_mpi_fortran_target(uint32_t slot, uintptr_t caller)
{
    void *target = atomic_load_explicit(&fortran_targets[slot], memory_order_acquire);
    if (HD_UNLIKELY(!target))
        fortran_targets[slot] = target = hd_definition_for(hd_mpi_slot_name(slot), caller, NULL);
    return target ? target : hd_mpi_absent(slot);
}
