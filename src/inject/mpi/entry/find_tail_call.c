#include "inject/mpi/entry/tail_calls.h"

#include "core/unwind/fde.h"
#include "core/unwind/module_table.h"
#include "inject/mpi/entry/jumps.h"
#include "inject/mpi/entry/slots.h"

#define ENTRY_BYTES 32
#define LONGEST_FUNCTION (256 << 10)

/* From entries.S. */
extern const char hd_mpi_entries[], hd_mpi_entries_end[];

static bool is_entry_of(uintptr_t address, heddle_mpi_function function)
{
    uintptr_t first = (uintptr_t)hd_mpi_entries;
    return address >= first && address < (uintptr_t)hd_mpi_entries_end &&
           hd_mpi_slot_function((uint32_t)((address - first) / ENTRY_BYTES)) == function;
}

uintptr_t hd_mpi_find_tail_call(uintptr_t site, heddle_mpi_function function)
{
    uintptr_t callee = hd_mpi_callee_before(site), found = 0;
    const hd_module *module = is_entry_of(callee, function) ? NULL : hd_module_find(callee);
    hd_module_hold hold;
    if (!module || hd_module_hold_take(&hold, callee, false) != HD_HOLD_TAKEN)
        return 0;
    hd_fde fde;
    int jumps = 0;
    if (hd_fde_find(&fde, hold.image, callee) && fde.function.end <= module->end &&
        fde.function.end - callee <= LONGEST_FUNCTION) {
        hd_address_range body = {callee, fde.function.end}, extent = {module->start, module->end};
        for (uintptr_t end = body.start + 1; end <= body.end; end++) {
            if (is_entry_of(hd_mpi_jump_destination(end, body, extent), function)) {
                found = end;
                jumps++;
            }
        }
    }
    hd_module_hold_release(&hold);
    return jumps == 1 ? found : 0;
}
