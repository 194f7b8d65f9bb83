/* Explains a job that has made no progress: a deadlock if its waits prove one, or else a hang. */
#pragma once

#include "host/fault/stall_words.h"

/* NULL if the job is to be left running. */
hd_finding *hd_explain_stall(const hd_stall *stall);
