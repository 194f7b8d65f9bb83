/* Signal-safe. */
#include "inject/sample/memory/page_faults.h"

#include "core/base/hash.h"
#include "inject/runtime/checkpointer.h"
#include "inject/runtime/process.h"
#include "inject/sample/metrics.h"
#include "inject/sample/sampler.h"

#define MANY_FAULTS 2048
/* Without a fault clock, so many faults may be those of user code that no tick has met yet. */
#define FAULTS_BETWEEN_TICKS 16384
/* Growth of this many pages for each fault can only come from huge pages. */
#define PAGES_IN_A_HUGE_FAULT 8
/* Growth that no other path has claimed by now belongs to one that also gives memory back. */
#define OVERDUE_BYTES (32 << 20)

typedef struct {
    uint64_t claimed;       /* of the thread's faults */
    hd_fault_reading timed; /* at the last tick in a fault */
    bool has_clock;
} thread_faults;

static hd_storage_key key = {.size = sizeof(thread_faults)};

static struct {
    hd_memory_record *record;
    uint64_t inherited_bytes; /* a peak from before the exec, which hides any lower one */
    _Atomic uint64_t claimed_faults, claimed_bytes;
    _Atomic uint64_t touched_bytes;
    _Atomic hd_node_id toucher;
    _Atomic bool are_many;
} process;

void hd_page_faults_start(hd_memory_record *record)
{
    process.record = record;
    process.inherited_bytes = hd_sampler_is_on() ? hd_os_read_faults().peak_bytes : 0;
    process.claimed_faults = 0;
    process.claimed_bytes = 0;
    process.touched_bytes = 0;
    process.toucher = HD_NODE_ROOT;
    process.are_many = false;
}

void hd_page_faults_begin_thread(hd_thread *self)
{
    thread_faults *own = hd_thread_storage_if_any(self, &key);
    if (own)
        *own = (thread_faults){0};
}

bool hd_page_faults_are_many(void)
{
    return process.are_many;
}

/* Returns by how much the value rose. */
static uint64_t raise_to(_Atomic uint64_t *value, uint64_t level)
{
    uint64_t old = *value;
    while (old < level && !atomic_compare_exchange_weak(value, &old, level))
        continue;
    return level - HD_MIN(old, level);
}

void hd_page_faults_note_peak(uint64_t peak_bytes)
{
    raise_to(&process.record->peak_bytes, peak_bytes);
}

/* This also keeps the recorded peak current up to the moment of a kill. */
static hd_fault_reading read_faults(void)
{
    hd_fault_reading now = hd_os_read_faults();
    if (now.peak_bytes > process.inherited_bytes)
        hd_page_faults_note_peak(now.peak_bytes);
    now.peak_bytes = process.record->peak_bytes;
    if (now.faults >= MANY_FAULTS)
        process.are_many = true;
    return now;
}

static uint64_t take_faults(thread_faults *own, uint64_t faults)
{
    own->claimed += faults;
    process.claimed_faults += faults;
    return faults;
}

static uint64_t owed_bytes(uint64_t peak_bytes)
{
    uint64_t claimed_bytes = process.claimed_bytes;
    return peak_bytes - HD_MIN(claimed_bytes, peak_bytes);
}

static void charge_unsampled(hd_thread *thread, uint64_t faults, uint64_t bytes)
{
    hd_node_id node = hd_path_marker(HD_NODE_ROOT, HD_MARKER_UNSAMPLED);
    hd_place place = {node, node, HD_STATE_WORK};
    if (faults)
        hd_metric_charge(&hd_metric_faults, thread, place, faults);
    if (bytes)
        hd_metric_charge(&hd_metric_resident, thread, place, bytes);
}

/* A scratch array sets each new peak, even while another path leaks below it. But a path that has
 * faulted in more than the whole peak cannot be keeping it, and so leaves the growth to others. */
static void charge(hd_thread *self, hd_place place, uint64_t faults, uint64_t peak_bytes)
{
    uint64_t page_bytes = process.record->page_bytes;
    bool gives_back =
        hd_metric_charge(&hd_metric_faults, self, place, faults) * page_bytes > 2 * peak_bytes;
    uint64_t grown_bytes = !gives_back || owed_bytes(peak_bytes) > OVERDUE_BYTES
                               ? raise_to(&process.claimed_bytes, peak_bytes)
                               : 0;
    if (grown_bytes)
        hd_metric_charge(&hd_metric_resident, self, place, grown_bytes);
    uint64_t bytes = HD_MAX(grown_bytes, gives_back ? 1 : faults * page_bytes);
    uint64_t all_bytes = atomic_fetch_add(&process.touched_bytes, bytes) + bytes;
    if (bytes && hd_hash_pair(process.claimed_faults, all_bytes) % HD_MAX(all_bytes, 1) < bytes)
        process.toucher = place.path;
}

/* Returns the part of `kernel_ns` that went to faults which did not raise the peak. */
static uint64_t time_faults(thread_faults *own, hd_fault_reading now, uint64_t kernel_ns)
{
    uint64_t faulted_bytes = (now.faults - own->timed.faults) * process.record->page_bytes;
    uint64_t risen_bytes = now.peak_bytes - own->timed.peak_bytes;
    own->timed = now;
    /* Below an inherited peak, a rise shows only at the monitor's next reading. So no fault counts
     * as repeated until some memory was seen to be given back. */
    if (risen_bytes == 0 && !process.record->fallen_bytes)
        risen_bytes = faulted_bytes;
    double fresh = risen_bytes < faulted_bytes ? (double)risen_bytes / (double)faulted_bytes : 1;
    uint64_t refault_ns = (uint64_t)((1 - fresh) * (double)kernel_ns);
    process.record->filling_ns += kernel_ns - HD_MIN(refault_ns, kernel_ns);
    process.record->refault_ns += refault_ns;
    return refault_ns;
}

/* How many of the `owed` faults a sighting stands for. */
static uint64_t share_of(const thread_faults *own, hd_fault_sighting sighting, uint64_t owed,
                         uint64_t peak_bytes)
{
    if (sighting == HD_FAULTS_COUNTED)
        return HD_MIN(owed, HD_FAULTS_IN_A_SAMPLE);
    /* The clock misses the faults inside system calls, such as a read into new memory. */
    if (sighting == HD_FAULTS_IN_A_CALL)
        return owed - HD_MIN(owed, own->has_clock ? HD_FAULTS_IN_A_SAMPLE : FAULTS_BETWEEN_TICKS);
    /* A tick in a long copy looks like one in a fault, so the clock decides wherever it can. Huge
     * pages take too few faults for it. */
    bool are_huge = owed_bytes(peak_bytes) > PAGES_IN_A_HUGE_FAULT *
                                                 HD_MAX(owed, HD_FAULTS_IN_A_SAMPLE / 8) *
                                                 process.record->page_bytes;
    return !own->has_clock || are_huge ? owed : 0;
}

void hd_page_faults_sample(hd_thread *self, hd_fault_sighting sighting, const void *context,
                           uint64_t kernel_ns)
{
    thread_faults *own = process.record ? hd_thread_storage(self, &key) : NULL;
    /* An ending charges all that is owed, so a later sample would count its faults twice. */
    if (!own || hd_checkpointer_is_ending())
        return;
    hd_fault_reading now = read_faults();
    uint64_t owed = now.faults - HD_MIN(own->claimed, now.faults);
    uint64_t faults = share_of(own, sighting, owed, now.peak_bytes);
    /* What was owed before the first sample, such as the loader's faults, arose anywhere. */
    if (faults && (own->claimed == 0 || (sighting == HD_FAULTS_COUNTED && !own->has_clock))) {
        faults = HD_MIN(faults, HD_FAULTS_IN_A_SAMPLE);
        uint64_t own_bytes = HD_MIN(faults * process.record->page_bytes, now.peak_bytes);
        charge_unsampled(self, take_faults(own, owed - faults),
                         process.claimed_bytes
                             ? 0
                             : raise_to(&process.claimed_bytes, now.peak_bytes - own_bytes));
    }
    own->has_clock |= sighting == HD_FAULTS_COUNTED;
    uint64_t refault_ns = sighting == HD_FAULTS_TICKED ? time_faults(own, now, kernel_ns) : 0;
    if (!faults && !refault_ns)
        return;
    hd_registers registers;
    hd_registers_from_context(&registers, context);
    bool complete;
    hd_place place =
        hd_tracer_locate(self->sample_tracer, self, &registers, HD_SAMPLE_RUNNING, &complete);
    if (faults)
        charge(self, place, take_faults(own, faults), now.peak_bytes);
    if (refault_ns)
        hd_metric_charge(&hd_metric_refault, self, place, refault_ns);
}

void hd_page_faults_skip(hd_thread *self)
{
    thread_faults *own = process.record ? hd_thread_storage(self, &key) : NULL;
    if (!own || !hd_thread_try_lock(self))
        return;
    own->timed = read_faults();
    take_faults(own, own->timed.faults - HD_MIN(own->claimed, own->timed.faults));
    raise_to(&process.claimed_bytes, own->timed.peak_bytes);
    hd_thread_unlock(self);
}

void hd_page_faults_look(const hd_memory_reading *reading, hd_memory_period *period)
{
    if (reading->faults >= MANY_FAULTS)
        process.are_many = true;
    period->touched_bytes = atomic_exchange(&process.touched_bytes, 0);
    period->path = period->touched_bytes ? process.toucher : HD_NODE_ROOT;
}

void hd_page_faults_settle(const hd_memory_reading *reading)
{
    hd_thread *first = hd_thread_at(0);
    if (!hd_sampler_is_on() || hd_process_paused || !first || !hd_thread_lock(first))
        return;
    /* The moment between a fork and its exec is not worth the tables. */
    if (first->record->samples)
        charge_unsampled(first, raise_to(&process.claimed_faults, reading->faults),
                         raise_to(&process.claimed_bytes, process.record->peak_bytes));
    hd_thread_unlock(first);
}
