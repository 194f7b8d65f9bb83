/* Scans for jumps without decoding: bytes that merely look like one do not lead to our entry. */
#include "inject/mpi/entry/jumps.h"

#include <string.h>

/* Where an instruction points that ends with a 32-bit distance, at `distance`, before `end`. */
static uintptr_t relative(const uint8_t *distance, uintptr_t end)
{
    int32_t value;
    memcpy(&value, distance, sizeof value);
    return end + (uintptr_t)(intptr_t)value;
}

/* A stub of the PLT is "[endbr64] [bnd] jmp *slot(%rip)". Other code stands for itself. */
static uintptr_t through_plt(uintptr_t address)
{
    uint8_t code[11];
    if (!hd_peek_copy(code, address, sizeof code))
        return 0;
    size_t at = memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    at += code[at] == 0xf2;
    if (code[at] != 0xff || code[at + 1] != 0x25)
        return address;
    return hd_mpi_word_at(relative(code + at + 2, address + at + 6));
}

/* "call target" or "call *slot(%rip)" */
uintptr_t hd_mpi_callee_before(uintptr_t site)
{
    uint8_t code[6];
    if (!hd_peek_copy(code, site - sizeof code, sizeof code))
        return 0;
    if (code[0] == 0xff && code[1] == 0x15)
        return hd_mpi_word_at(relative(code + 2, site));
    return code[1] == 0xe8 ? through_plt(relative(code + 2, site)) : 0;
}

/* The jump is plain, conditional, or through a slot. */
uintptr_t hd_mpi_jump_destination(uintptr_t end, hd_address_range body, hd_address_range module)
{
    if (end - body.start < 5)
        return 0;
    const uint8_t *distance = (const uint8_t *)end - 4;
    uint8_t last = distance[-1], first = end - 6 >= body.start ? distance[-2] : 0;
    uintptr_t target = relative(distance, end);
    if (first == 0xff && last == 0x25)
        return hd_mpi_word_at(target);
    bool jumps = last == 0xe9 || (first == 0x0f && (last & 0xf0) == 0x80);
    return jumps && hd_mpi_leaves(target, body, module) ? through_plt(target) : 0;
}
