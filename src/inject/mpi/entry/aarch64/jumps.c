#include "inject/mpi/entry/jumps.h"

#include "core/os/a64_decode.h"

/* Other code than a stub of the PLT stands for itself. */
static uintptr_t through_plt(uintptr_t address)
{
    uint32_t words[HD_A64_STUB_WORDS];
    if (!hd_peek_copy(words, address, sizeof words))
        return 0;
    uintptr_t slot = hd_a64_stub_slot(words, address);
    return slot ? hd_mpi_word_at(slot) : address;
}

uintptr_t hd_mpi_callee_before(uintptr_t site)
{
    uint32_t word;
    if (!hd_peek_copy(&word, site - sizeof word, sizeof word))
        return 0;
    hd_a64_instruction call = hd_a64_decode_word(word, site - sizeof word);
    return call.kind == HD_A64_CALL ? through_plt((uintptr_t)call.value) : 0;
}

uintptr_t hd_mpi_jump_destination(uintptr_t end, hd_address_range body, hd_address_range module)
{
    hd_a64_instruction jump = hd_a64_decode(body, end - HD_A64_SIZE);
    uintptr_t target = (uintptr_t)jump.value;
    return jump.kind == HD_A64_JUMP && hd_mpi_leaves(target, body, module) ? through_plt(target)
                                                                           : 0;
}
