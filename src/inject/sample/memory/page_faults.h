/* Charges page faults, and the growth of resident memory, to call paths. Signal-safe.
 *
 * As in the ledger of time, the kernel's counts say how much there was, and samples say where. A
 * sample comes from the fault clock, which signals every so many faults in user code, or from a
 * coarse tick that found the thread in the kernel. */
#pragma once

#include "core/format/memory.h"
#include "core/os/memory_use.h"
#include "inject/runtime/service.h"

/* A prime, so as not to keep step with the program's blocks. */
#define HD_FAULTS_IN_A_SAMPLE 1021

typedef enum {
    HD_FAULTS_COUNTED,  /* by the fault clock */
    HD_FAULTS_TICKED,   /* a coarse tick came as a page fault returned */
    HD_FAULTS_IN_A_CALL /* a coarse tick came as a system call returned */
} hd_fault_sighting;

/* In the thread's signal handler, with its lock held. `kernel_ns` is the time in the kernel that
 * the same tick has claimed. */
void hd_page_faults_sample(hd_thread *self, hd_fault_sighting sighting, const void *context,
                           uint64_t kernel_ns);

/* In the thread's signal handler, while the process is paused: passes over what is owed. */
void hd_page_faults_skip(hd_thread *self);

/* A process with few faults is spared the cost of opening fault clocks. */
bool hd_page_faults_are_many(void);

/* The rest is for the service. */
void hd_page_faults_start(hd_memory_record *record);
void hd_page_faults_begin_thread(hd_thread *self);

/* Raises the record's peak, as signal handlers do too. */
void hd_page_faults_note_peak(uint64_t peak_bytes);

/* Gives `period` the memory that was newly touched since the last call, and a path that did so. */
void hd_page_faults_look(const hd_memory_reading *reading, hd_memory_period *period);

/* Charges what no sample has claimed to "[not sampled]". */
void hd_page_faults_settle(const hd_memory_reading *reading);
