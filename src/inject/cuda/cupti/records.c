#include "inject/cuda/cupti/records.h"

#include "core/base/attributes.h"

#include <stdatomic.h>
#include <stdlib.h>

/* About 1,200 kernels. Each launching thread fills one of its own. */
#define BUFFER_BYTES (256 << 10)
/* Past this CUPTI drops records, and counts them. */
#define BUFFERS_MAX 512
/* That of CUDA 12.9. An older CUPTI crashes if it is refused a buffer. */
#define FIRST_VERSION_TO_BEAR_REFUSAL 27
#define CLOCK_READINGS 3

/* Not CUPTI_ACTIVITY_KIND_KERNEL, which would make kernels run one at a time. */
static const CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                           CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                           CUPTI_ACTIVITY_KIND_MEMSET};

static _Atomic int buffers_lent;

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    bool may_refuse = hd_cupti.version >= FIRST_VERSION_TO_BEAR_REFUSAL;
    *buffer = ++buffers_lent > BUFFERS_MAX && may_refuse ? NULL : malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
    if (!*buffer)
        buffers_lent--;
}

static hd_cuda_work_kind kind_of_copy(uint8_t direction)
{
    switch (direction) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
        return HD_CUDA_COPY_TO_DEVICE;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
        return HD_CUDA_COPY_TO_HOST;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
        return HD_CUDA_COPY_ON_HOST;
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
        return HD_CUDA_COPY_TO_PEER;
    default:
        return HD_CUDA_COPY_ON_DEVICE;
    }
}

/* From CUPTI's clock to the sink's, by the tightest of a few readings. CUPTI can be given a clock
 * instead, but from CUDA 12.6 to 13.0 some kernels then lose their times. */
static uint64_t clock_offset_ns(void)
{
    uint64_t offset_ns = 0, least_gap_ns = UINT64_MAX;
    for (int i = 0; i < CLOCK_READINGS; i++) {
        uint64_t before_ns = hd_sink->now_ns(), theirs_ns = 0;
        hd_cupti.GetTimestamp(&theirs_ns);
        uint64_t gap_ns = hd_sink->now_ns() - before_ns;
        if (gap_ns < least_gap_ns) {
            least_gap_ns = gap_ns;
            offset_ns = before_ns + gap_ns / 2 - theirs_ns;
        }
    }
    return offset_ns;
}

#define ADD_WORK(record, ...)                                                          \
    hd_sink->add_work(                                                                 \
        &(hd_cuda_work){.start_ns = (record)->start ? (record)->start + offset_ns : 0, \
                        .end_ns = (record)->end ? (record)->end + offset_ns : 0,       \
                        .queue = {(record)->contextId, (record)->streamId},            \
                        .correlation = (record)->correlationId,                        \
                        .is_in_graph = (record)->graphId != 0,                         \
                        __VA_ARGS__})

/* Later versions of these records have only added fields at the end. */
static void pass_on(const CUpti_Activity *record, uint64_t offset_ns)
{
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        const CUpti_ActivityKernel5 *kernel = (const CUpti_ActivityKernel5 *)record;
        ADD_WORK(kernel, .kind = HD_CUDA_KERNEL, .kernel = kernel->name);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        const CUpti_ActivityMemcpy4 *copy = (const CUpti_ActivityMemcpy4 *)record;
        ADD_WORK(copy, .kind = kind_of_copy(copy->copyKind), .bytes = copy->bytes);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
        const CUpti_ActivityMemcpyPtoP3 *copy = (const CUpti_ActivityMemcpyPtoP3 *)record;
        ADD_WORK(copy, .kind = HD_CUDA_COPY_TO_PEER, .bytes = copy->bytes);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        const CUpti_ActivityMemset3 *fill = (const CUpti_ActivityMemset3 *)record;
        ADD_WORK(fill, .kind = HD_CUDA_FILL, .bytes = fill->bytes);
    }
}

/* Reading the count resets it. */
static void count_dropped(void)
{
    size_t dropped = 0;
    if (hd_cupti.ActivityGetNumDroppedRecords(NULL, 0, &dropped) == CUPTI_SUCCESS && dropped)
        hd_sink->add_dropped(dropped);
}

/* On CUPTI's own thread, or on one that flushes. */
static void CUPTIAPI take_buffer(__attribute__((unused)) CUcontext context,
                                 __attribute__((unused)) uint32_t stream, uint8_t *buffer,
                                 __attribute__((unused)) size_t size, size_t filled)
{
    if (!buffer)
        return;
    CUpti_Activity *record = NULL;
    uint64_t offset_ns = clock_offset_ns();
    CUptiResult result = CUPTI_SUCCESS;
    while (filled && (result = hd_cupti.ActivityGetNextRecord(buffer, filled, &record)) == 0)
        pass_on(record, offset_ns);
    /* An unfinished record hides those after it, so at least this one is lost. */
    if (result == CUPTI_ERROR_INVALID_KIND)
        hd_sink->add_dropped(1);
    free(buffer);
    buffers_lent--;
    count_dropped();
}

CUptiResult hd_records_enable(void)
{
    CUptiResult result = hd_cupti.ActivityRegisterCallbacks(lend_buffer, take_buffer);
    size_t enabled = 0;
    while (result == CUPTI_SUCCESS && enabled < HD_COUNT(kinds)) {
        result = hd_cupti.ActivityEnable(kinds[enabled]);
        enabled += result == CUPTI_SUCCESS;
    }
    while (result != CUPTI_SUCCESS && enabled > 0)
        hd_cupti.ActivityDisable(kinds[--enabled]);
    return result;
}

void hd_records_disable(void)
{
    for (size_t i = 0; i < HD_COUNT(kinds); i++)
        hd_cupti.ActivityDisable(kinds[i]);
    hd_records_flush(true);
}

void hd_records_flush(bool is_final)
{
    if (hd_cupti_is_closed && !is_final)
        return;
    hd_cupti.ActivityFlushAll(is_final ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
    count_dropped();
}
