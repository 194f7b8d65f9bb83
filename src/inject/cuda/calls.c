/* Signal-safe. */
#include "inject/cuda/calls.h"

#include "core/os/clock.h"
#include "inject/cuda/frames.h"
#include "inject/cuda/launches.h"
#include "inject/runtime/process.h"

/* A launch, a free or an asynchronous copy that takes this long has waited for the device. */
#define HIDDEN_WAIT_NS (50 * HD_MICROSECOND)
/* Allocations and the launches of graphs can take that long in the host's own work. */
#define MAY_HIDE_WAIT \
    (HD_CUDA_LAUNCHES_KERNEL | HD_CUDA_MOVES_DATA | HD_CUDA_FREES | HD_CUDA_ENDS_CONTEXT)
/* CUPTI keeps a buffer until it is full, and a process that dies would lose it. */
#define FLUSH_INTERVAL_NS (250 * HD_MILLISECOND)

const hd_cuda_observer *hd_cuda_observed_by;

static hd_storage_key key = {.size = sizeof(hd_cuda_caller)};
static atomic_bool is_on, has_started;
static hd_cuda_flush *_Atomic flush_work;
static _Atomic uint64_t flushed_ns;
static _Atomic uint32_t feeder_count;

void hd_cuda_calls_start(hd_cuda_flush *flush)
{
    flush_work = flush;
    is_on = has_started = true;
}

bool hd_cuda_has_started(void)
{
    return has_started;
}

void hd_cuda_calls_stop(void)
{
    is_on = false;
    flush_work = (hd_cuda_flush *)NULL;
}

hd_cuda_caller *hd_cuda_caller_of(hd_thread *thread)
{
    return is_on && thread ? hd_thread_storage_if_any(thread, &key) : NULL;
}

uint32_t hd_cuda_feeder_count(void)
{
    return feeder_count;
}

void hd_cuda_thread_end(hd_thread *thread)
{
    hd_cuda_caller *self = hd_cuda_caller_of(thread);
    if (!self)
        return;
    self->function = NULL;
    if (atomic_exchange(&self->feeds_device, false))
        feeder_count--;
}

void hd_cuda_shape(hd_sample *sample)
{
    const hd_cuda_caller *caller = hd_cuda_caller_of(sample->thread);
    const hd_cuda_function *function = caller ? caller->function : NULL;
    if (function && sample->state != HD_STATE_MPI && sample->depth > 0)
        hd_cuda_fold_call(sample, function, caller->anchor);
}

hd_node_id hd_cuda_call_path(hd_cuda_caller *self)
{
    if (self->path == HD_NODE_ROOT)
        self->path = hd_path_here(hd_thread_self);
    return self->path;
}

bool hd_cuda_flush_now(bool is_final)
{
    hd_cuda_flush *flush = flush_work;
    hd_cuda_caller *self = hd_cuda_caller_of(hd_thread_self);
    if (!flush)
        return false;
    if (self)
        self->is_flushing = true;
    flush(is_final);
    if (self)
        self->is_flushing = false;
    return true;
}

static void note_launch(hd_cuda_caller *self, uint32_t correlation)
{
    self->correlation = correlation;
    hd_cuda_launch_note(correlation, hd_process_paused ? HD_CUDA_PAUSED : hd_cuda_call_path(self));
}

static void begin_feeding(hd_cuda_caller *self)
{
    if (!self->history)
        self->history = hd_cuda_history_create();
    if (!(hd_thread_self->record->flags & HD_THREAD_MPI_HELPER)) {
        feeder_count++;
        self->feeds_device = true;
    }
}

static void profile_entry(hd_cuda_caller *self, const hd_cuda_entry *entry)
{
    unsigned roles = entry->function->roles;
    if (!self->feeds_device)
        begin_feeding(self);
    if (roles & HD_CUDA_STARTS_WORK)
        note_launch(self, entry->correlation);
    if (roles & HD_CUDA_ENDS_CONTEXT)
        hd_cuda_flush_now(false);
    self->entered_ns = hd_os_now_ns();
    if (roles & HD_CUDA_WAITS && self->history)
        hd_cuda_wait_begin(self->history, self->entered_ns);
}

bool hd_cuda_enter(const hd_cuda_entry *entry)
{
    hd_cuda_caller *self = is_on && hd_thread_self ? hd_thread_storage(hd_thread_self, &key) : NULL;
    if (!self || self->is_flushing)
        return false;
    unsigned roles = flush_work ? entry->function->roles : 0;
    if (self->function && entry->anchor < self->anchor) {
        if (roles & HD_CUDA_STARTS_WORK && entry->correlation != self->correlation)
            note_launch(self, entry->correlation);
        return false;
    }
    self->call_count++;
    self->path = HD_NODE_ROOT;
    atomic_store_explicit(&self->anchor, entry->anchor, memory_order_release);
    atomic_store_explicit(&self->function, entry->function, memory_order_release);
    if (roles)
        profile_entry(self, entry);
    if (hd_cuda_observed_by)
        hd_cuda_observed_by->enter(self, entry);
    return true;
}

/* The end of a wait is when buffers are most likely whole, so that CUPTI will part with them. */
static void profile_exit(hd_cuda_caller *self, const hd_cuda_outcome *outcome)
{
    uint64_t now_ns = hd_os_now_ns(), last_ns = flushed_ns;
    bool is_wait = self->function->roles & HD_CUDA_WAITS;
    bool hides_wait =
        self->function->roles & MAY_HIDE_WAIT && now_ns - self->entered_ns >= HIDDEN_WAIT_NS;
    if (self->function->roles & HD_CUDA_LAUNCHES_GRAPH)
        hd_cuda_graph_note(self->correlation, outcome->queue.stream);
    if (!self->history || (!is_wait && !hides_wait))
        return;
    if (!is_wait)
        hd_cuda_wait_begin(self->history, self->entered_ns);
    bool is_for_one_stream = is_wait && !outcome->is_legacy_stream;
    hd_cuda_wait_end(self->history, now_ns,
                     (hd_cuda_queue){outcome->queue.context,
                                     is_for_one_stream ? outcome->queue.stream : HD_CUDA_ANY});
    if (is_wait && outcome->result == 0 && now_ns > last_ns + FLUSH_INTERVAL_NS &&
        atomic_compare_exchange_strong(&flushed_ns, &last_ns, now_ns))
        hd_cuda_flush_now(false);
}

void hd_cuda_leave(const hd_cuda_outcome *outcome)
{
    hd_cuda_caller *self = hd_cuda_caller_of(hd_thread_self);
    if (!self || !self->function)
        return;
    if (flush_work && self->function->roles)
        profile_exit(self, outcome);
    if (hd_cuda_observed_by)
        hd_cuda_observed_by->leave(self, outcome);
    atomic_store_explicit(&self->function, NULL, memory_order_release);
}
