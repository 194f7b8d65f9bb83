/* Sampling needs no signal here, so the program's masks are left alone. */
#include "inject/interpose/signal_masks.h"

void hd_signals_stop_pretending(void)
{
}

void hd_signals_make_mask_true(void)
{
}

void hd_signals_resume_pretending(void)
{
}

sigset_t hd_signals_union(const sigset_t *one, const sigset_t *other)
{
    return *one | *other;
}
