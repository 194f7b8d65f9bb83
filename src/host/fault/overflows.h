/* The sizes behind a stack overflow, and the cure that fits the thread. */
#pragma once

#include "host/model/finding.h"
#include "host/model/process_snapshot.h"

/* For a crash that has its message. If one array is at fault, the stack ends at its declaration. */
void hd_explain_overflow(const hd_paths *paths, const hd_overflow *overflow, hd_finding *finding);
