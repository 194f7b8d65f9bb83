/* What the machine code around a sample says about a wait. Signal-safe.
 * Each function reads directly, and only within the range that it is given. */
#pragma once

#include "core/os/operation.h"

/* Does the loop that waits at `pc` try again to take a lock? That is an atomic exchange whose
 * outcome is tested, and which stores neither zero nor what the loop has computed. `pc` may be the
 * address that a call returns to. With other evidence of a lock, the loop `may_compute` on its way.
 */
bool hd_loop_takes_lock(hd_address_range code, uintptr_t pc, bool may_compute);

/* Does a hint that the thread spins end at `pc`? The bytes may be the tail of another instruction,
 * which hd_instruction_starts_at() tells. */
bool hd_pause_may_precede(hd_address_range code, uintptr_t pc);
bool hd_instruction_starts_at(hd_address_range function, uintptr_t pc);

/* Is this number put into a register shortly before `pc`? */
bool hd_constant_precedes(hd_address_range code, uintptr_t pc, int64_t constant);
