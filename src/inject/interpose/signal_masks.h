/* The tick signal stays unblocked, while the program sees the mask that it set. Signal-safe. */
#pragma once

#include <signal.h>
#include <stdbool.h>

sigset_t hd_signals_union(const sigset_t *one, const sigset_t *other);

/* Once ticks have moved to another signal: the calling thread's mask becomes what it seems. */
void hd_signals_stop_pretending(void);

/* Before an exec: blocks the tick signal if the program believes it to be, for the next image.
 * The second undoes that, after the exec has failed. */
void hd_signals_make_mask_true(void);
void hd_signals_resume_pretending(void);

/* The rest exist only where a signal carries ticks. */

/* On a new thread: lets ticks through, whatever mask it inherited. `blocked` is what the program
 * believes of the tick signal. */
void hd_signals_admit_ticks(bool blocked);
bool hd_signals_tick_seems_blocked(void);
