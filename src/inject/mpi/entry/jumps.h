/* What the search for a tail call needs to know of the processor's instructions. Signal-safe. */
#pragma once

#include "core/os/peek.h"

/* The function that the call before `site` led to, past the PLT, or 0. */
uintptr_t hd_mpi_callee_before(uintptr_t site);

/* Likewise for a jump out of `body` that ends at `end`. It reads `body` directly. */
uintptr_t hd_mpi_jump_destination(uintptr_t end, hd_address_range body, hd_address_range module);

static inline bool hd_mpi_leaves(uintptr_t target, hd_address_range body, hd_address_range module)
{
    return !hd_address_range_holds(body, target, 1) && hd_address_range_holds(module, target, 1);
}

static inline uintptr_t hd_mpi_word_at(uintptr_t address)
{
    uintptr_t word;
    return hd_peek_copy(&word, address, sizeof word) ? word : 0;
}
