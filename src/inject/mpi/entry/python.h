/* Finds the Python line that made a call through mpi4py.
 * Such a site is an address in heddle's data that stands for the line. */
#pragma once

#include "inject/runtime/thread.h"

#define HD_PYTHON_SITES_MAX 16384
extern hd_frame hd_python_lines[HD_PYTHON_SITES_MAX];

/* The site of the Python line behind the return address `site`, or else `site` itself. */
uintptr_t hd_python_site(hd_thread *self, uintptr_t site);

/* 0 unless `site` stands for a Python line. */
static inline hd_frame hd_python_site_frame(uintptr_t site)
{
    return site - (uintptr_t)hd_python_lines < sizeof hd_python_lines ? *(const hd_frame *)site : 0;
}
