/* Reports the calls that send heap memory that was never written, or is freed. */
#include "inject/check/faults.h"
#include "inject/check/heap/freed.h"
#include "inject/check/heap/mode.h"
#include "inject/check/heap/mpi/unwritten.h"
#include "inject/check/heap/patterns.h"
#include "inject/check/heap/sites.h"
#include "inject/mpi/entry/arguments.h"
#include "inject/mpi/state/requests.h"
#include "inject/runtime/thread.h"
#include "inject/sample/path.h"

static void report(const heddle_mpi_call *call, uintptr_t address)
{
    hd_freed freed = {.freed_at = HD_SITE_NO_PATH};
    bool is_live = hd_blocks_find_around(address, &freed.block);
    bool was_freed = *(const uint32_t *)address == HD_FREED_WORD;
    if (!is_live && !(was_freed && hd_freed_find(address, &freed)))
        return;
    hd_fault fault = {.kind = HD_FAULT_HEAP_MISUSE,
                      .rule = was_freed ? "send-freed" : "send-unwritten",
                      .path = hd_path_here(hd_thread_self)};
    hd_related *related = fault.related;
    if (!is_live)
        *related++ = (hd_related){.message = "freed here", .path = hd_site_path(freed.freed_at)};
    *related = (hd_related){.message = "allocated here", .path = hd_site_path(freed.block.site)};
    hd_fault_add(&fault, "%s sends %s, at offset %zu of a block of %zu bytes.",
                 call->description->name,
                 !was_freed ? "heap memory that was never written"
                 : is_live  ? "data that was read from freed memory"
                            : "memory that is already freed",
                 (size_t)(address - freed.block.start), freed.block.size);
}

/* With MPI_IN_PLACE, a reduction sends what it will overwrite. */
static bool sent_buffer(const heddle_mpi_call *call, hd_mpi_buffer *buffer)
{
    heddle_mpi_function base = call->description->base;
    bool reduces = base == HEDDLE_MPI_Allreduce || base == HEDDLE_MPI_Reduce ||
                   base == HEDDLE_MPI_Scan || base == HEDDLE_MPI_Exscan;
    bool in_place =
        reduces && heddle_mpi_arg(call, HEDDLE_MPI_ARG_SEND_BUFFER) == (uintptr_t)hd_mpi.IN_PLACE;
    return hd_mpi_buffer_of(call, in_place ? HD_RECEIVED : HD_SENT, buffer);
}

static int on_send(heddle_mpi_call *call, __attribute__((unused)) void *state)
{
    hd_mpi_buffer buffer;
    uintptr_t found = 0;
    if (hd_thread_self && hd_heap_is_followed() && sent_buffer(call, &buffer)) {
        for (int part = 0; !found && part < buffer.parts; part++)
            found = hd_find_unwritten(hd_mpi_buffer_part(&buffer, part));
    }
    if (found)
        report(call, found);
    return heddle_mpi_next(call);
}

static void on_starting(const hd_mpi_request_event *event, void *part)
{
    uintptr_t found =
        hd_thread_self && hd_heap_is_followed() ? hd_find_unwritten(*(hd_mpi_part *)part) : 0;
    if (found)
        report(event->call, found);
}

static void on_ended(__attribute__((unused)) const hd_mpi_request_event *event, void *part)
{
    hd_layout_drop(((hd_mpi_part *)part)->layout);
}

/* A partitioned send is written after it starts. */
static bool is_persistent_send(const heddle_mpi_description *function)
{
    return function->flags & HEDDLE_MPI_PERSISTENT && function->kind == HEDDLE_MPI_KIND_SEND &&
           function->base != HEDDLE_MPI_Psend_init;
}

static hd_mpi_follower requests = {
    .data_size = sizeof(hd_mpi_part),
    .wants = is_persistent_send,
    .hooks = {[HD_REQUEST_STARTING] = on_starting, [HD_REQUEST_ENDED] = on_ended}};

static int on_send_init(heddle_mpi_call *call, __attribute__((unused)) void *state)
{
    hd_mpi_buffer buffer;
    int error = heddle_mpi_next(call);
    if (error || !hd_mpi_buffer_of(call, HD_SENT, &buffer))
        return error;
    hd_mpi_part part = hd_mpi_buffer_part(&buffer, 0);
    if (hd_mpi_request_attach(&requests, call, &part))
        hd_layout_hold(part.layout);
    return 0;
}

static bool start(heddle_mpi_setup *setup)
{
    if (hd_heap_fill != HD_FILL_NAN)
        return false;
    hd_layouts_want();
    for (heddle_mpi_function function = 0; function < HEDDLE_MPI_FUNCTIONS; function++) {
        const heddle_mpi_description *about = &hd_mpi_descriptions[function];
        if (about->kind >= HEDDLE_MPI_KIND_NEW_COMM || about->at[HEDDLE_MPI_ARG_SEND_BUFFER] < 0)
            continue;
        if (!(about->flags & HEDDLE_MPI_PERSISTENT))
            setup->wrappers[function] = on_send;
        else if (is_persistent_send(about))
            setup->wrappers[function] = on_send_init;
    }
    hd_mpi_follow_requests(&requests);
    return true;
}

const hd_mpi_tool hd_tool_meminit = {.name = "meminit", .start = start, .judges = true};
