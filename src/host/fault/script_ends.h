/* Decides whether the exception that ended a Python script was the job's crash. */
#pragma once

#include "host/fault/deaths.h"

/* If one was, it becomes its snapshot's crash, and the result is true. `verdict` is the hang
 * watch's, or NULL. */
bool hd_adopt_script_end(const hd_deaths *deaths, const hd_finding *verdict);

/* Takes over the verdict, whose waits become the related entries of the crash. */
void hd_make_consequence(hd_finding *crash, hd_finding *verdict);
