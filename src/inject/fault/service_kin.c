/* Notes what a process does to others that can explain their fate: whom it kills, and which threads
 * a fork leaves behind. Signal-safe. */
#include "core/format/clues.h"
#include "inject/fault/kin.h"
#include "inject/runtime/process.h"
#include "inject/sample/path.h"

#include <unistd.h>

#define KILLS_MAX 65536

static _Atomic uint32_t living_threads;
static uint32_t lost_threads;

uint32_t hd_lost_threads(void)
{
    return lost_threads;
}

static void process_kill(int target)
{
    static hd_table kills;
    if (kills.segment != hd_process_segment())
        hd_table_init(&kills, hd_process_segment(), HD_KIND_KILLS, HD_OWNER_PROCESS,
                      sizeof(hd_kill_record), KILLS_MAX);
    bool hits_sender = target == hd_process_header()->pid || target == 0 || target == -getpgrp();
    hd_kill_record *noted = hd_table_append(&kills, 1, NULL);
    if (noted)
        *noted = (hd_kill_record){hd_os_epoch_ns(), target ? target : -getpgrp(), hits_sender};
    if (hits_sender && hd_thread_self) {
        hd_thread_self->record->last_path = hd_path_here(hd_thread_self);
        hd_process_header()->alive_ns = hd_process_elapsed_ns();
    }
}

static void process_start(bool forked)
{
    lost_threads = forked && living_threads ? living_threads - 1 : 0;
    living_threads = 0;
}

/* A child's first thread starts inside the fork, so its path is that of the call. */
static void thread_start(hd_thread *thread)
{
    static hd_table forks;
    living_threads++;
    hd_fork_record *record = lost_threads && !thread->start_routine
                                 ? hd_process_record(&forks, HD_KIND_FORK, sizeof *record)
                                 : NULL;
    if (record)
        *record = (hd_fork_record){lost_threads, hd_path_here(thread)};
}

static void thread_end(__attribute__((unused)) hd_thread *thread)
{
    living_threads--;
}

const hd_service hd_service_kin = {.process_start = process_start,
                                   .process_kill = process_kill,
                                   .thread_start = thread_start,
                                   .thread_end = thread_end};
