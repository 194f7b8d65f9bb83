/* Reports the calls that send heap memory that was never written, or is freed. */
#include "core/base/string_builder.h"
#include "core/memory/map.h"
#include "inject/check/faults.h"
#include "inject/check/heap/freed.h"
#include "inject/check/heap/mode.h"
#include "inject/check/heap/mpi/unwritten.h"
#include "inject/check/heap/patterns.h"
#include "inject/check/heap/sites.h"
#include "inject/mpi/entry/arguments.h"
#include "inject/runtime/thread.h"

/* What each persistent send will send, by its request. */
static hd_map persistent = HD_MAP_OF(hd_mpi_part);
static heddle_spinlock lock;

static void report(const heddle_mpi_call *call, uintptr_t address)
{
    hd_freed freed = {.freed_at = HD_SITE_NO_PATH};
    bool is_live = hd_blocks_find_around(address, &freed.block);
    bool was_freed = *(const uint32_t *)address == HD_FREED_WORD;
    if (!is_live && !(was_freed && hd_freed_find(address, &freed)))
        return;
    char message[240];
    hd_string_builder words = hd_string_builder_start(message, sizeof message);
    hd_append(&words, call->description->name);
    hd_append(&words, !was_freed ? " sends heap memory that was never written"
                      : is_live  ? " sends data that was read from freed memory"
                                 : " sends memory that is already freed");
    hd_append(&words, ", at offset ");
    hd_append_decimal(&words, address - freed.block.start);
    hd_append(&words, " of a block of ");
    hd_append_decimal(&words, freed.block.size);
    hd_append(&words, " bytes.");
    hd_fault fault = {.kind = HD_FAULT_HEAP_MISUSE,
                      .rule = was_freed ? "send-freed" : "send-unwritten",
                      .message = message,
                      .path = hd_path_here(hd_thread_self)};
    hd_related *related = fault.related;
    if (!is_live)
        *related++ = (hd_related){.message = "freed here", .path = hd_site_path(freed.freed_at)};
    *related = (hd_related){.message = "allocated here", .path = hd_site_path(freed.block.site)};
    hd_fault_record_add(&fault);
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

static int on_send_init(heddle_mpi_call *call, __attribute__((unused)) void *state)
{
    hd_mpi_buffer buffer;
    int error = heddle_mpi_next(call);
    if (error || !hd_mpi_buffer_of(call, HD_SENT, &buffer))
        return error;
    hd_mpi_part part = hd_mpi_buffer_part(&buffer, 0);
    hd_mpi_acquire(&lock);
    hd_mpi_part *kept =
        hd_map_reach(&persistent, hd_mpi_pointed_handle(call, HEDDLE_MPI_ARG_REQUEST));
    if (kept) {
        hd_layout_drop(kept->layout);
        *kept = (hd_mpi_part){part.address, part.count, hd_layout_hold(part.layout)};
    }
    hd_mpi_release(&lock);
    return 0;
}

static int on_start(heddle_mpi_call *call, __attribute__((unused)) void *state)
{
    bool is_one = call->function == HEDDLE_MPI_Start;
    const void *requests = (const void *)call->args.words[!is_one];
    int count = is_one ? 1 : (int)call->args.words[0];
    for (int i = 0; requests && hd_thread_self && hd_heap_is_followed() && i < count; i++) {
        hd_mpi_acquire(&lock);
        const hd_mpi_part *kept =
            hd_map_find(&persistent, heddle_mpi_handle_at(&hd_mpi, requests, (size_t)i));
        hd_mpi_part part = kept ? *kept : (hd_mpi_part){0};
        hd_mpi_release(&lock);
        uintptr_t found = hd_find_unwritten(part);
        if (found)
            report(call, found);
    }
    return heddle_mpi_next(call);
}

static int on_request_free(heddle_mpi_call *call, __attribute__((unused)) void *state)
{
    const void *request = (const void *)call->args.words[0];
    hd_mpi_acquire(&lock);
    hd_mpi_part *kept =
        request ? hd_map_find(&persistent, heddle_mpi_handle_at(&hd_mpi, request, 0)) : NULL;
    if (kept) {
        hd_layout_drop(kept->layout);
        hd_map_remove(&persistent, kept);
    }
    hd_mpi_release(&lock);
    return heddle_mpi_next(call);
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
        /* A partitioned send is written after it starts. */
        if (!(about->flags & HEDDLE_MPI_PERSISTENT))
            setup->wrappers[function] = on_send;
        else if (about->kind == HEDDLE_MPI_KIND_SEND && about->base != HEDDLE_MPI_Psend_init)
            setup->wrappers[function] = on_send_init;
    }
    setup->wrappers[HEDDLE_MPI_Start] = setup->wrappers[HEDDLE_MPI_Startall] = on_start;
    setup->wrappers[HEDDLE_MPI_Request_free] = on_request_free;
    return true;
}

const hd_mpi_tool hd_tool_meminit = {.name = "meminit", .start = start, .judges = true};
