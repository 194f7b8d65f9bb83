/* A process's last moments: it records why it dies, has the other ranks say where they are, and
 * waits for a debugger if asked to. Signal-safe. */
#pragma once

#include "core/format/segment.h"
#include "core/os/peek.h"
#include "inject/interpose/signals.h"

typedef struct {
    enum {
        HD_HOLD_NEVER,
        HD_HOLD_FOR_REPORT,
        HD_HOLD_FOR_DEBUGGER
    } hold;
    hd_address_range abort_code;
    const char *const *abort_message;    /* glibc's __abort_msg */
    const void *(*exception_type)(void); /* __cxa_current_exception_type */
} hd_crash_settings;

void hd_crash_start(const hd_crash_settings *chosen);

/* This process is dying, or has just heard of a death. */
bool hd_crash_is_under_way(void);

bool hd_signal_is_fault(int signal);

extern const hd_signal_observer hd_crash_observer;

/* Before exit and exec. Never returns while another thread is dying. */
void hd_crash_before_leaving(hd_ending ending);

void hd_crash_before_mpi_abort(int code);

/* MPI is about to end the job for an error. If this was recorded and MPI returns, withdraw it. */
bool hd_crash_before_mpi_error(void);
void hd_crash_withdraw(void);

/* On the monitor: answers snapshot requests. */
void hd_crash_listen(uint64_t elapsed_ns);
