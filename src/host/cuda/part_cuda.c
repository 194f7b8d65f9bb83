/* What was lost of each process's GPU profile, and why a process that uses CUDA has none. */
#include "built_with.h"
#include "core/format/checks.h"
#include "core/format/cuda.h"
#include "host/cuda/gpu_losses.h"
#include "host/cuda/unchecked_cuda.h"
#include "host/merge/part.h"

typedef struct {
    bool has_checked_call;
    hd_unchecked_cuda *unchecked;
} gathering;

typedef struct {
    uint32_t flags;
    bool holder_is_program;
    hd_gpu_losses losses;
} process_note;

static void *begin(G_GNUC_UNUSED hd_merge *merge)
{
    gathering *state = g_new0(gathering, 1);
    state->unchecked = hd_unchecked_cuda_new();
    return state;
}

static void add(void *own, G_GNUC_UNUSED hd_merge *merge, hd_merged_process *merged)
{
    hd_records table = hd_segment_image_table(merged->image, HD_KIND_CUDA, HD_OWNER_PROCESS,
                                              sizeof(hd_cuda_record));
    if (table.count == 0)
        return;
    const hd_cuda_record *record = table.records;
    const char *program = hd_segment_image_text(merged->image, record->checked_program),
               *holder = "";
    if (record->checked_program && !(record->flags & HD_CUDA_CALL_CHECKED))
        holder = hd_unchecked_cuda_holder(((gathering *)own)->unchecked, merged->image, program);
    process_note note = {
        record->flags, holder == program, {record->dropped, record->untimed, record->unplaced}};
    HD_BUFFER_PUT(merged->note, note);
    hd_buffer_put_text(merged->note, holder);
}

static void collect(void *own, hd_merge *merge, const hd_merged_process *merged, hd_buffer *buffer)
{
    gathering *state = own;
    const process_note *note = HD_BUFFER_TAKE(buffer, process_note);
    const char *holder = hd_buffer_take_text(buffer);
    if (note->flags & HD_CUDA_PROFILED)
        hd_gpu_losses_write(merge->writer, merge->step, merged->process->rank, note->losses);
    bool was_passed_by =
        note->flags & HD_CUDA_DRIVER_STARTED && !(note->flags & HD_CUDA_DRIVER_CALLED);
    if (was_passed_by)
        hd_job_notice(merge->job, "the GPU was not profiled: %s",
                      HD_WITH_CUDA ? "the driver did not load heddle.\nAnother tool may have "
                                     "set " HD_VARIABLE_CUDA_TOOL ": run without that tool."
                                   : "this heddle was built without the CUDA toolkit.\n"
                                     "Build it again where the toolkit is installed.");
    state->has_checked_call |= (note->flags & HD_CUDA_CALL_CHECKED) != 0;
    if (*holder)
        hd_unchecked_cuda_add(state->unchecked, merged->process, holder, note->holder_is_program,
                              was_passed_by || note->flags & HD_CUDA_GAVE_UP);
}

static void discard(void *own)
{
    hd_unchecked_cuda_free(((gathering *)own)->unchecked);
    g_free(own);
}

static void end(void *own, hd_merge *merge)
{
    gathering *state = own;
    if (hd_unchecked_cuda_explain(state->unchecked, merge->job, state->has_checked_call) &&
        !state->has_checked_call)
        merge->blind_checks |= HD_CHECK_CUDA;
    discard(own);
}

const hd_part hd_part_cuda = {.begin = begin,
                              .add = add,
                              .end = end,
                              .sharing =
                                  &(const hd_sharing){.collect = collect, .discard = discard}};
