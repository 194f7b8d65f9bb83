#include "inject/check/mpi/validity/reductions.h"

#include "inject/mpi/entry/constants.h"

#define BIT(group) (1U << HD_GROUP_##group)
#define PAIR (1U << 15)

/* With the groups of types that each refuses. */
static const struct {
    uint16_t handle_at, refused;
} reductions[] = {
#define REDUCTION(name, refused)                    \
    {                                               \
        offsetof(heddle_mpi_library, name), refused \
    }
    REDUCTION(MAX, PAIR | BIT(COMPLEX) | BIT(LOGICAL)),
    REDUCTION(MIN, PAIR | BIT(COMPLEX) | BIT(LOGICAL)),
    REDUCTION(SUM, PAIR | BIT(LOGICAL)),
    REDUCTION(PROD, PAIR | BIT(LOGICAL)),
    REDUCTION(LAND, PAIR | BIT(COMPLEX)),
    REDUCTION(LOR, PAIR | BIT(COMPLEX)),
    REDUCTION(LXOR, PAIR | BIT(COMPLEX)),
    REDUCTION(BAND, PAIR | BIT(COMPLEX) | BIT(REAL)),
    REDUCTION(BOR, PAIR | BIT(COMPLEX) | BIT(REAL)),
    REDUCTION(BXOR, PAIR | BIT(COMPLEX) | BIT(REAL)),
    REDUCTION(MINLOC, PAIR - 1 - BIT(UNKNOWN)),
    REDUCTION(MAXLOC, PAIR - 1 - BIT(UNKNOWN)),
    REDUCTION(REPLACE, 0),
    REDUCTION(NO_OP, 0),
};

static heddle_mpi_handle handle_of(size_t index)
{
    return ((
        const heddle_mpi_handle *)&hd_mpi)[reductions[index].handle_at / sizeof(heddle_mpi_handle)];
}

uint8_t hd_reduction_number(heddle_mpi_handle op)
{
    uint8_t index = 0;
    while (index < HD_COUNT(reductions) && handle_of(index) != op)
        index++;
    return index + 1;
}

const char *hd_reduction_name(uint8_t number)
{
    return number > HD_COUNT(reductions)
               ? "the program's own"
               : hd_mpi_constant_name(HEDDLE_MPI_TYPE_OP, handle_of(number - 1));
}

bool hd_reduction_suits(heddle_mpi_handle op, const hd_layout *layout)
{
    size_t index = hd_reduction_number(op) - 1;
    unsigned group = layout->piece_count ? PAIR : 1U << hd_basic_group_of(layout->signature.basic);
    return index == HD_COUNT(reductions) || !layout->predefined ||
           !(reductions[index].refused & group);
}
