#include "inject/mpi/entry/tail_calls.h"

#include "core/base/hash.h"
#include "core/os/code.h"
#include "core/unwind/fde.h"
#include "core/unwind/module_table.h"
#include "inject/mpi/entry/slots.h"

#include <stdatomic.h>

#define CACHED_SITES 1024
#define ENTRY_BYTES 32
#define LONGEST_FUNCTION (128 << 10) /* hd_code_next_exit reads no further */

/* `check` is the key xor the answer, so that a torn entry matches nothing. */
typedef struct {
    _Atomic uint64_t check, answer;
} cached;

static cached cache[CACHED_SITES];

/* From entries.S. */
extern const char hd_mpi_entries[], hd_mpi_entries_end[];

static bool is_entry_of(uintptr_t address, heddle_mpi_function function)
{
    uintptr_t first = (uintptr_t)hd_mpi_entries;
    return address >= first && address < (uintptr_t)hd_mpi_entries_end &&
           hd_mpi_slot_function((uint32_t)((address - first) / ENTRY_BYTES)) == function;
}

/* From `address` to the end of its function, or an empty range. */
static hd_address_range body_at(const hd_loaded_image *image, uintptr_t address)
{
    hd_fde fde;
    bool is_known = hd_fde_find(&fde, image, address) &&
                    fde.function.end <= hd_loaded_image_code(image, address).end &&
                    fde.function.end - address <= LONGEST_FUNCTION;
    return (hd_address_range){address, is_known ? fde.function.end : 0};
}

/* With -fno-plt, a tiny function looks like a stub of the PLT. But only stubs are padded. */
static bool ends_at_first_jump(hd_address_range body)
{
    uintptr_t end = body.start;
    return hd_code_next_exit(body, &end).kind != HD_TARGET_NONE && end == body.end;
}

/* The function that a call or a jump in `image` leads to, past the PLT, or 0. */
static uintptr_t destination_of(const hd_loaded_image *image, hd_code_target target)
{
    uintptr_t address = target.address;
    if (target.kind == HD_TARGET_DIRECT) {
        target = hd_code_linkage(hd_loaded_image_code(image, address), address);
        if (target.kind == HD_TARGET_NONE || ends_at_first_jump(body_at(image, address)))
            return address;
    }
    bool is_read =
        target.kind == HD_TARGET_IN_SLOT && hd_peek_copy(&address, target.address, sizeof address);
    return is_read ? address : 0;
}

static uintptr_t callee_before(uintptr_t site)
{
    hd_module_hold hold;
    if (!hd_module_find(site - 1) || hd_module_hold_take(&hold, site - 1, true) != HD_HOLD_TAKEN)
        return 0;
    uintptr_t callee = destination_of(
        hold.image, hd_code_call_before(hd_loaded_image_code(hold.image, site - 1), site));
    hd_module_hold_release(&hold);
    return callee;
}

static uintptr_t find(uintptr_t site, heddle_mpi_function function)
{
    uintptr_t callee = callee_before(site), found = 0;
    hd_module_hold hold;
    if (is_entry_of(callee, function) || !hd_module_find(callee) ||
        hd_module_hold_take(&hold, callee, false) != HD_HOLD_TAKEN)
        return 0;
    hd_address_range body = body_at(hold.image, callee);
    int jumps = 0;
    for (uintptr_t end = callee; end < body.end;) {
        if (is_entry_of(destination_of(hold.image, hd_code_next_exit(body, &end)), function)) {
            found = end;
            jumps++;
        }
    }
    hd_module_hold_release(&hold);
    return jumps == 1 ? found : 0;
}

static bool recall(uint64_t key, uintptr_t *answer)
{
    const cached *entry = &cache[key % CACHED_SITES];
    *answer = entry->answer;
    return (entry->check ^ *answer) == key;
}

uintptr_t hd_mpi_known_tail_call(uintptr_t site, heddle_mpi_function function)
{
    uintptr_t answer;
    return recall(hd_hash_pair(site, function), &answer) ? answer : 0;
}

uintptr_t hd_mpi_tail_call(uintptr_t site, heddle_mpi_function function)
{
    uint64_t key = hd_hash_pair(site, function);
    uintptr_t answer;
    if (!recall(key, &answer)) {
        answer = find(site, function);
        cache[key % CACHED_SITES].answer = answer;
        cache[key % CACHED_SITES].check = key ^ answer;
    }
    return answer;
}
