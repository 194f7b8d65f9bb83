/* Folds the frames inside an MPI call into one frame that has the call's name. It runs before the
 * agents, which find HD_STATE_MPI already set. */
#include "core/format/mpi_plan.h"
#include "inject/interpose/startup.h"
#include "inject/mpi/entry/place.h"
#include "inject/mpi/entry/plugin.h"
#include "inject/mpi/entry/settings.h"
#include "inject/mpi/entry/tail_calls.h"
#include "inject/runtime/process.h"
#include "inject/runtime/service.h"
#include "inject/sample/path.h"

#include <stdlib.h>

static hd_mpi_run_settings settings = {.plan = ""};

/* The monitor cannot name another thread's thread-locals. */
static hd_storage_key place_key = {.size = sizeof(hd_mpi_place *)};

const hd_mpi_run_settings *hd_mpi_settings(void)
{
    return &settings;
}

static void process_start(bool forked)
{
    if (forked)
        return;
    const char *plan = getenv(HD_VARIABLE_MPI_PLAN);
    settings = (hd_mpi_run_settings){plan ? plan : "", hd_option(HD_OPTION_LOG)};
}

static void publish_place(hd_thread *thread, const hd_mpi_place *place)
{
    const hd_mpi_place **published = hd_thread_storage(thread, &place_key);
    if (published)
        *published = place;
}

static void thread_start(hd_thread *thread)
{
    publish_place(thread, &hd_mpi_here);
}

static void thread_end(hd_thread *thread)
{
    publish_place(thread, NULL);
}

/* The index of the first frame inside the call, or 0 if the stack does not hold the call. */
static uint32_t find_call(const hd_sample *sample, const hd_mpi_place *place)
{
    for (uint32_t i = sample->depth; i > 0; i--)
        if (sample->frames[i - 1].address == place->site - 1 &&
            sample->frames[i - 1].cfa > place->frame)
            return i;
    return 0;
}

/* The first frame to keep after the call's name: that of a tool, of a callback of the program's,
 * or of heddle's own marker, if the thread has not gone on from there into MPI. */
static uint32_t find_guest(const hd_sample *sample, uint32_t first)
{
    uint32_t guest = sample->depth, caller = hd_frame_module(sample->frames[first - 1].frame);
    for (uint32_t i = sample->depth; i-- > first;) {
        const hd_stack_frame *frame = &sample->frames[i];
        uint32_t module = hd_frame_module(frame->frame);
        if (hd_kind_of_frame(frame->frame) == HD_FRAME_MARKER && sample->depth - first == 1)
            return i;
        if (hd_mpi_owns_code(frame->address))
            break;
        /* The program's code right inside the call is a wrapper of it, and no callback. */
        if (hd_mpi_plugin_owns_code(frame->address) || (module == caller && i > first))
            guest = i;
    }
    return guest;
}

static void shape(hd_sample *sample)
{
    const hd_mpi_place *const *published = hd_thread_storage_if_any(sample->thread, &place_key);
    const hd_mpi_place *shared = published ? *published : NULL;
    hd_mpi_place place = shared ? *shared : (hd_mpi_place){0};
    if (place.level == HD_MPI_OUTSIDE || place.entry >= HD_MPI_C_ENTRIES)
        return;
    uint32_t first = find_call(sample, &place);
    if (!first && sample->walk.rooted)
        return;
    uint32_t guest = first ? find_guest(sample, first) : sample->depth;
    uintptr_t jump = first ? hd_mpi_known_tail_call(place.site, place.entry / 2) : 0;
    hd_stack_frame *frame = hd_sample_splice(sample, first, guest - first, jump ? 2 : 1);
    if (!frame)
        return;
    uintptr_t cfa = place.frame + sizeof(uintptr_t);
    if (jump)
        *frame++ = (hd_stack_frame){
            .address = jump - 1, .cfa = cfa, .frame = hd_process_frame_at(jump - 1)};
    *frame =
        (hd_stack_frame){.cfa = cfa, .frame = hd_frame_of_kind(HD_FRAME_MPI, place.entry / 2, 0)};
    sample->state = HD_STATE_MPI;
}

const hd_service hd_service_mpi = {.process_start = process_start,
                                   .thread_start = thread_start,
                                   .thread_end = thread_end,
                                   .shape = shape};
