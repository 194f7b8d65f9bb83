/* Signal-safe. */
#include "inject/cuda/history.h"

#include "core/base/attributes.h"
#include "core/os/memory.h"
#include "inject/sample/metrics.h"

#define WAITS 8192
#define SAMPLES 32768
/* Readers keep this far from the entries that are overwritten next. */
#define MARGIN 64

typedef struct {
    _Atomic uint64_t start_ns, end_ns; /* the end is UINT64_MAX while it lasts */
    _Atomic uint64_t blamed_ns;
    _Atomic uint32_t context, stream;
} wait;

/* A sample's facts are one word, so that a charge is undone exactly as it was made: the path, the
 * weight in microseconds, and a verdict. */
enum {
    CLEARED,
    PENDING,
    CHARGED,
    VERDICT_MASK
};
#define WEIGHT_MAX_US ((1U << 30) - 1)

typedef struct {
    _Atomic uint64_t time_ns, facts;
} sample;

struct hd_cuda_history {
    _Atomic uint64_t wait_count, sample_count, judged_count;
    wait waits[WAITS];
    sample samples[SAMPLES];
};

hd_cuda_history *hd_cuda_history_create(void)
{
    return hd_os_map(sizeof(hd_cuda_history));
}

static void publish(_Atomic uint64_t *word, uint64_t value)
{
    atomic_store_explicit(word, value, memory_order_release);
}

void hd_cuda_wait_begin(hd_cuda_history *history, uint64_t start_ns)
{
    uint64_t count = history->wait_count;
    wait *begun = &history->waits[count % WAITS];
    publish(&begun->start_ns, start_ns);
    publish(&begun->end_ns, UINT64_MAX);
    publish(&begun->blamed_ns, 0);
    begun->context = begun->stream = HD_CUDA_ANY;
    publish(&history->wait_count, count + 1);
}

void hd_cuda_wait_end(hd_cuda_history *history, uint64_t end_ns, hd_cuda_queue queue)
{
    wait *ended = &history->waits[(history->wait_count - 1) % WAITS];
    ended->context = queue.context;
    ended->stream = queue.stream;
    publish(&ended->end_ns, end_ns);
}

static void charge(uint64_t facts, int64_t sign)
{
    int64_t weight_ns = (int64_t)(((uint32_t)facts >> 2) * HD_MICROSECOND);
    hd_metric_add(&hd_metric_gpu_idle, (hd_node_id)(facts >> 32), (uint64_t)(sign * weight_ns));
}

static void judge_idle(sample *judged)
{
    uint64_t facts = judged->facts;
    if ((facts & VERDICT_MASK) == PENDING &&
        atomic_compare_exchange_strong(&judged->facts, &facts, facts - PENDING + CHARGED))
        charge(facts, 1);
}

static void judge_busy(sample *judged)
{
    uint64_t facts = atomic_exchange(&judged->facts, CLEARED);
    if ((facts & VERDICT_MASK) == CHARGED)
        charge(facts, -1);
}

void hd_cuda_sample_add(hd_cuda_history *history, uint64_t now_ns, hd_node_id path,
                        uint64_t weight_ns)
{
    uint64_t count = history->sample_count;
    uint64_t weight_us = HD_MIN((weight_ns + HD_MICROSECOND / 2) / HD_MICROSECOND, WEIGHT_MAX_US);
    sample *added = &history->samples[count % SAMPLES];
    judge_idle(added);
    publish(&added->time_ns, now_ns);
    publish(&added->facts, (uint64_t)path << 32 | weight_us << 2 | PENDING);
    publish(&history->sample_count, count + 1);
}

static uint64_t wait_end_at(const hd_cuda_history *history, uint64_t number)
{
    return history->waits[number % WAITS].end_ns;
}

static uint64_t sample_time_at(const hd_cuda_history *history, uint64_t number)
{
    return history->samples[number % SAMPLES].time_ns;
}

/* The number of the first entry at or after `time_ns`, in a ring that has had `count`. */
static uint64_t first_from(const hd_cuda_history *history,
                           uint64_t (*time_at)(const hd_cuda_history *, uint64_t), uint64_t count,
                           uint64_t capacity, uint64_t time_ns)
{
    uint64_t low = count - HD_MIN(count, capacity - MARGIN), high = count;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (time_at(history, middle) < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool covers(uint32_t awaited, uint32_t id)
{
    return awaited == HD_CUDA_ANY || id == HD_CUDA_ANY || awaited == id;
}

static uint64_t draw_blame(wait *waited, const hd_cuda_work *work)
{
    uint64_t start_ns = waited->start_ns, end_ns = waited->end_ns;
    uint64_t from_ns = HD_MAX(start_ns, work->start_ns), to_ns = HD_MIN(end_ns, work->end_ns);
    if (from_ns >= to_ns || !covers(waited->context, work->queue.context) ||
        !covers(waited->stream, work->queue.stream))
        return 0;
    /* Of a wait that goes on, only the part up to the end of this work is certain. */
    uint64_t length_ns = (end_ns == UINT64_MAX ? to_ns : end_ns) - start_ns;
    uint64_t blamed_ns = waited->blamed_ns, drawn_ns;
    do {
        drawn_ns = HD_MIN(to_ns - from_ns, length_ns - HD_MIN(blamed_ns, length_ns));
    } while (!atomic_compare_exchange_weak(&waited->blamed_ns, &blamed_ns, blamed_ns + drawn_ns));
    return drawn_ns;
}

uint64_t hd_cuda_history_meet(hd_cuda_history *history, const hd_cuda_work *work)
{
    uint64_t count = history->sample_count;
    for (uint64_t number = first_from(history, sample_time_at, count, SAMPLES, work->start_ns);
         number < count && sample_time_at(history, number) < work->end_ns; number++)
        judge_busy(&history->samples[number % SAMPLES]);

    uint64_t waited_ns = 0;
    count = history->wait_count;
    for (uint64_t number = first_from(history, wait_end_at, count, WAITS, work->start_ns);
         number < count && history->waits[number % WAITS].start_ns < work->end_ns; number++)
        waited_ns += draw_blame(&history->waits[number % WAITS], work);
    return waited_ns;
}

void hd_cuda_history_blame(hd_cuda_history *history, uint64_t until_ns)
{
    uint64_t count = history->sample_count, number = history->judged_count;
    number = HD_MAX(number, count - HD_MIN(count, SAMPLES));
    for (; number < count && sample_time_at(history, number) < until_ns; number++)
        judge_idle(&history->samples[number % SAMPLES]);
    history->judged_count = number;
}
