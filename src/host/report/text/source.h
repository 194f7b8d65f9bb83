/* Source lines, ready to be shown. */
#pragma once

#include "host/store/recording.h"

/* The line with its tabs expanded and its end trimmed, to be freed; or NULL. */
char *hd_source_text(hd_recording *recording, hd_id file, uint32_t line);
