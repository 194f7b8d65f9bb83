#include "inject/check/mpi/datatypes/basics.h"

static const struct {
    char name[28];
    uint8_t group;
    uint16_t handle_at;
} basics[HD_BASIC_KINDS] = {[HD_BASIC_UNKNOWN] = {"an unknown type", HD_GROUP_UNKNOWN, 0},
                            [HD_BASIC_MIXED] = {"mixed types", HD_GROUP_UNKNOWN, 0},
#define HD_BASIC(name, group) {"MPI_" #name, HD_GROUP_##group, offsetof(heddle_mpi_library, name)},
                            HD_BASICS(HD_BASIC)};

const char *hd_basic_name(hd_basic basic)
{
    return basics[basic].name;
}

hd_basic_group hd_basic_group_of(hd_basic basic)
{
    return basics[basic].group;
}

heddle_mpi_handle hd_basic_handle(hd_basic basic)
{
    size_t at = basics[basic].handle_at;
    return at ? ((const heddle_mpi_handle *)&hd_mpi)[at / sizeof(heddle_mpi_handle)] : 0;
}
