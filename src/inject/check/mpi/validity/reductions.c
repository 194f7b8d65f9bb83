#include "inject/check/mpi/validity/reductions.h"

#include "inject/mpi/entry/constants.h"

#define BIT(group) (1U << HD_GROUP_##group)
#define PAIR (1U << 15)

/* With the groups of types that each refuses. */
static const struct {
    const heddle_mpi_handle *handle;
    unsigned refused;
} reductions[] = {
    {&hd_mpi.MAX, PAIR | BIT(COMPLEX) | BIT(LOGICAL)},
    {&hd_mpi.MIN, PAIR | BIT(COMPLEX) | BIT(LOGICAL)},
    {&hd_mpi.SUM, PAIR | BIT(LOGICAL)},
    {&hd_mpi.PROD, PAIR | BIT(LOGICAL)},
    {&hd_mpi.LAND, PAIR | BIT(COMPLEX)},
    {&hd_mpi.LOR, PAIR | BIT(COMPLEX)},
    {&hd_mpi.LXOR, PAIR | BIT(COMPLEX)},
    {&hd_mpi.BAND, PAIR | BIT(COMPLEX) | BIT(REAL)},
    {&hd_mpi.BOR, PAIR | BIT(COMPLEX) | BIT(REAL)},
    {&hd_mpi.BXOR, PAIR | BIT(COMPLEX) | BIT(REAL)},
    {&hd_mpi.MINLOC, PAIR - 1 - BIT(UNKNOWN)},
    {&hd_mpi.MAXLOC, PAIR - 1 - BIT(UNKNOWN)},
    {&hd_mpi.REPLACE, 0},
    {&hd_mpi.NO_OP, 0},
};

uint8_t hd_reduction_number(heddle_mpi_handle op)
{
    uint8_t index = 0;
    while (index < HD_COUNT(reductions) && *reductions[index].handle != op)
        index++;
    return index + 1;
}

const char *hd_reduction_name(uint8_t number)
{
    return number > HD_COUNT(reductions)
               ? "the program's own"
               : hd_mpi_constant_name(HEDDLE_MPI_TYPE_OP, *reductions[number - 1].handle);
}

bool hd_reduction_suits(heddle_mpi_handle op, const hd_layout *layout)
{
    size_t index = hd_reduction_number(op) - 1;
    unsigned group = layout->piece_count ? PAIR : 1U << hd_basic_group_of(layout->signature.basic);
    return index == HD_COUNT(reductions) || !layout->predefined ||
           !(reductions[index].refused & group);
}
