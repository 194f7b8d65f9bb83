/* A sample's registers, at an instruction of a decoded function. */
#pragma once

#include "core/os/vector_state.h"
#include "host/loops/decode/flow.h"

typedef struct {
    guint instruction;
    uint32_t process, thread;
    uint64_t time_ns;
    uint64_t bias; /* an address in memory less the same address in the file */
    hd_vector_state vectors;
    uint64_t values[HD_GENERAL_REGISTERS];
} hd_sampled_registers;

/* False unless the access has an address that the `known` ones of those values give. */
static inline bool hd_access_address(const hd_access *access, const uint64_t *values,
                                     uint32_t known, uint64_t bias, uint64_t *address)
{
    bool has_base = access->base != HD_ABSENT, has_index = access->index != HD_ABSENT;
    if (!access->size || access->is_obscure || (has_base && !(known >> access->base & 1)) ||
        (has_index && !(known >> access->index & 1)))
        return false;
    *address = (uint64_t)access->offset + (access->is_in_image ? bias : 0) +
               (has_base ? values[access->base] : 0) +
               (has_index ? values[access->index] << access->shift : 0);
    return true;
}
