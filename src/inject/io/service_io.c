/* Drives the counting of input and output. */
#include "inject/io/calls.h"
#include "inject/io/cycles.h"
#include "inject/io/streams.h"
#include "inject/io/unseen.h"
#include "inject/runtime/checkpointer.h"
#include "inject/runtime/process.h"

#include <stdlib.h>

#define UPDATE_INTERVAL_NS HD_SECOND
#define FIRST_UPDATE_NS (100 * HD_MILLISECOND)

static uint64_t update_due_ns;

static void process_start(bool forked)
{
    update_due_ns = FIRST_UPDATE_NS;
    hd_io_process_record *record = hd_io_cycles_start();
    hd_unseen_start(hd_io_calls_start() ? record : NULL, forked);
    if (!forked)
        hd_streams_hook();
}

static void thread_start(hd_thread *self)
{
    hd_io_forget_thread(self);
    hd_unseen_start_thread(self);
}

static void tick(uint64_t elapsed_ns)
{
    if (elapsed_ns < update_due_ns)
        return;
    update_due_ns = elapsed_ns + HD_MIN(elapsed_ns, UPDATE_INTERVAL_NS);
    hd_io_calibrate();
    if (!hd_checkpointer_has_spent_bytes())
        hd_unseen_update();
}

/* This comes first as the process leaves, before any check reads files of its own. */
static void process_leave(hd_ending ending)
{
    if (ending == HD_ENDING_EXIT && !hd_checkpointer_has_spent_bytes())
        hd_unseen_update();
    hd_unseen_stop();
}

static void process_end(hd_ending ending)
{
    hd_io_calibrate();
    hd_io_has_ended = ending == HD_ENDING_EXIT;
}

static void after_destructors(__attribute__((unused)) int status,
                              __attribute__((unused)) void *context)
{
    if (hd_process_owns_segment())
        hd_streams_count_unwritten();
    if (hd_io_late_calls)
        hd_checkpointer_amend();
}

/* Libraries that were loaded before heddle's have their destructors run later, and Fortran's closes
 * the program's files only then. A handler that is added now runs after all of them. */
__attribute__((destructor)) static void count_the_rest(void)
{
    if (!hd_process_owns_segment())
        return;
    hd_streams_count_unwritten();
    on_exit(after_destructors, NULL);
}

const hd_service hd_service_io = {.process_start = process_start,
                                  .process_leave = process_leave,
                                  .process_end = process_end,
                                  .thread_start = thread_start,
                                  .shape = hd_io_shape,
                                  .tick = tick};
