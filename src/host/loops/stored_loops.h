/* The hot functions, loops and instructions of a recording. */
#pragma once

#include "host/loops/loops.h"
#include "host/store/recording.h"
#include "host/store/writer.h"

void hd_loops_write(hd_writer *writer, uint32_t step, const hd_loops *loops);

typedef enum {
    HD_LOOPS_ALONE,
    HD_LOOPS_WITH_TIMES,
    HD_LOOPS_WITH_INSTRUCTIONS
} hd_loops_detail;

/* Those of all the recording's steps. */
hd_loops *hd_loops_read(hd_recording *recording, hd_loops_detail detail, GError **error);
