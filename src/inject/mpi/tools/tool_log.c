/* --log: each call with its arguments. A call is written before it runs, so that the log shows the
 * one that crashed or hung, and again when it returns. */
#include "core/format/mpi_records.h"
#include "inject/mpi/entry/arguments.h"
#include "inject/mpi/entry/place.h"
#include "inject/mpi/entry/settings.h"
#include "inject/mpi/state/decode.h"
#include "inject/runtime/process.h"
#include "inject/runtime/thread.h"

#include <string.h>

static hd_table events;
static _Atomic uint64_t calls_seen;
static heddle_spinlock lock;

static bool is_recording(void)
{
    return hd_thread_self && !hd_process_paused && !hd_mpi_is_forked();
}

static hd_mpi_event_record *record_of(uint64_t number)
{
    uint64_t index = number - 1;
    if (index >= HD_MPI_LOG_FIRST)
        index = HD_MPI_LOG_FIRST + (index - HD_MPI_LOG_FIRST) % HD_MPI_LOG_LATEST;
    return hd_table_reach(&events, (uint32_t)index);
}

/* A call so long that the ring has gone round meanwhile finds its record taken, and is dropped. */
static void publish(const hd_mpi_event_record *event, uint64_t number, hd_string_builder text)
{
    if (text.cut)
        memcpy(text.text + text.length - 3, "...", 4);
    hd_mpi_acquire(&lock);
    hd_mpi_event_record *record = record_of(number);
    if (record && record->number <= number) {
        size_t from = offsetof(hd_mpi_event_record, site);
        size_t end = offsetof(hd_mpi_event_record, arguments) + text.length + 1;
        atomic_store_explicit(&record->number, 0, memory_order_relaxed);
        atomic_signal_fence(memory_order_seq_cst);
        memcpy((char *)record + from, (const char *)event + from, end - from);
        atomic_store_explicit(&record->number, number, memory_order_release);
    }
    hd_mpi_release(&lock);
}

static hd_string_builder begin_event(const heddle_mpi_call *call, hd_mpi_event_record *event)
{
    event->site = hd_mpi_site_frame(call->site);
    event->start_ns = hd_process_elapsed_ns();
    event->duration_ns = HD_MPI_NOT_RETURNED;
    event->thread = hd_thread_self->number;
    event->function = call->function;
    return hd_string_builder_start(event->arguments, sizeof event->arguments);
}

static int on_call(heddle_mpi_call *call, void *state)
{
    (void)state;
    if (!is_recording())
        return heddle_mpi_next(call);
    hd_mpi_event_record event;
    uint64_t number = ++calls_seen;
    hd_string_builder text = begin_event(call, &event);
    hd_append(&text, "(");
    hd_mpi_decode_inputs(call, &text);
    hd_append(&text, ")");
    publish(&event, number, text);

    heddle_mpi_status spare;
    bool shows_status = hd_mpi_decodes_status(call->description);
    if (shows_status)
        hd_mpi_want_status(call, &spare);
    int error = heddle_mpi_next(call);
    event.duration_ns = hd_process_elapsed_ns() - event.start_ns;
    hd_mpi_decode_outputs(call, error, &text);
    if (shows_status)
        hd_mpi_return_status(call, &spare);
    publish(&event, number, text);
    return error;
}

static void on_fortran_only(const heddle_mpi_call *call, void *state)
{
    (void)state;
    if (!is_recording())
        return;
    hd_mpi_event_record event;
    hd_string_builder text = begin_event(call, &event);
    event.duration_ns = 0;
    hd_append(&text, "(in Fortran alone: not decoded or timed)");
    publish(&event, ++calls_seen, text);
}

static bool start(heddle_mpi_setup *setup)
{
    bool named = setup->position >= 0;
    if (!(named || hd_mpi_settings()->log) || !hd_process_is_measured())
        return false;
    hd_table_init(&events, hd_process_segment(), HD_KIND_MPI_EVENT, HD_OWNER_PROCESS,
                  sizeof(hd_mpi_event_record), HD_MPI_LOG_FIRST + HD_MPI_LOG_LATEST);
    for (heddle_mpi_function function = 0; function < HEDDLE_MPI_FUNCTIONS; function++)
        if (hd_mpi_descriptions[function].kind != HEDDLE_MPI_KIND_CONVERSION)
            setup->wrappers[function] = on_call;
    setup->fortran_only = on_fortran_only;
    return true;
}

const hd_mpi_tool hd_tool_log = {.name = "log", .start = start};
