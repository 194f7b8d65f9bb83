/* Claims the signals that kill, and looks up beforehand what a dying process cannot. */
#include "inject/fault/crash.h"
#include "inject/fault/crash_support.h"
#include "inject/fault/snapshot.h"
#include "inject/interpose/signals.h"
#include "inject/interpose/startup.h"
#include "inject/runtime/process.h"
#include "inject/runtime/service.h"

#include <stdlib.h>
#include <string.h>

static hd_crash_settings settings;

static void claim_signals(void)
{
    hd_signal_observer_in_use = &hd_crash_observer;
    for (int signal = 1; signal <= SIGSYS; signal++) {
        if (hd_signal_is_fault(signal))
            hd_signal_claim(signal, HD_CLAIM_FAULT, NULL);
    }
    /* These are claimed so that a snapshot and the last checkpoint are written before they kill. */
    static const int enders[] = {SIGHUP,  SIGINT,  SIGTERM, SIGXCPU, SIGQUIT,
                                 SIGUSR1, SIGUSR2, SIGPIPE, SIGALRM};
    for (size_t i = 0; i < HD_COUNT(enders); i++)
        hd_signal_claim(enders[i], HD_CLAIM_DEFAULT, NULL);
    /* A rank's handler of these two may leave without MPI_Finalize, which is no crash. */
    if (hd_process_header()->rank != HD_NO_RANK) {
        hd_signal_claim(SIGTERM, HD_CLAIM_FAULT, NULL);
        hd_signal_claim(SIGINT, HD_CLAIM_FAULT, NULL);
    }
}

static void look_up(void)
{
    const char *on_error = hd_option(HD_OPTION_ON_ERROR);
    settings.hold = on_error && strcmp(on_error, "bt") != 0 ? HD_HOLD_FOR_DEBUGGER
                    : getenv(HD_VARIABLE_HOLD)              ? HD_HOLD_FOR_REPORT
                                                            : HD_HOLD_NEVER;
    hd_crash_prepare(&settings);
}

static void process_start(bool forked)
{
    if (!forked)
        look_up();
    hd_snapshot_start();
    hd_lifeline_hold(&hd_own_exit_record()->lifeline);
    hd_crash_start(&settings);
    if (!forked)
        claim_signals();
}

/* The process may outlive its first thread. */
static void thread_end(hd_thread *thread)
{
    if (!thread->start_routine)
        hd_lifeline_release(&hd_own_exit_record()->lifeline);
}

const hd_service hd_service_crash = {.process_start = process_start,
                                     .process_leave = hd_crash_before_leaving,
                                     .thread_end = thread_end,
                                     .shape = hd_snapshot_shape,
                                     .tick = hd_crash_listen};
