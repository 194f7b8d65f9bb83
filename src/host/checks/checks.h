/* Which checks ran, and how many of their findings were suppressed. */
#pragma once

#include "host/store/recording.h"
#include "host/store/writer.h"

typedef struct {
    unsigned ran; /* hd_check bits: those that were on in any process */
    uint64_t suppressed;
} hd_check_summary;

void hd_check_summary_write(hd_writer *writer, uint32_t step, hd_check_summary summary);

/* All zeroes for a run without checks. */
hd_check_summary hd_check_summary_read(hd_recording *recording);
