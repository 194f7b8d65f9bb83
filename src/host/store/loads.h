/* The recording's table `loads`, which lets a summary give efficiencies without reading profiles.
 */
#pragma once

#include "host/model/load.h"
#include "host/store/recording.h"
#include "host/store/writer.h"

void hd_loads_write(hd_writer *writer, uint32_t process, const hd_load *load);

/* An hd_load for each of the job's processes; all zero where the recording has none. */
GArray *hd_loads_read(hd_recording *recording, GError **error);
