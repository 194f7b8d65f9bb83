/* Lends CUPTI its buffers, and passes the kernels and copies in them on to the sink. */
#pragma once

#include "inject/cuda/cupti/library.h"

/* On a failure nothing stays enabled. */
CUptiResult hd_records_enable(void);

hd_cuda_flush hd_records_flush;

/* Takes back every buffer too, or the next client would be handed them. */
void hd_records_disable(void);
