/* Turns a job's losses into the few findings that are worth acting on. */
#pragma once

#include "host/blame/losses.h"

#define HD_ADVICE_MAX 3

/* Appends up to HD_ADVICE_MAX hd_finding to `findings`, the largest saving first. */
void hd_advise(const hd_losses *losses, const hd_load *load, GPtrArray *findings);
