/* What the recording of crashes needs of the system's C library. Each system has its own. */
#pragma once

#include "inject/fault/crash.h"

#include <pthread.h>

/* Once. Looks up what a dying process cannot. */
void hd_crash_prepare(hd_crash_settings *settings);

/* On the first thread; see core/os/exiting.h. */
void hd_lifeline_hold(pthread_mutex_t *lifeline);
void hd_lifeline_release(pthread_mutex_t *lifeline);
