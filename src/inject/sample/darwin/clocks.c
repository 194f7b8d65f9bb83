/* macOS has no clock that signals one thread as it runs. The monitor visits each thread at the
 * sampling rate instead, and suspends a runnable one for as long as a walk of its stack takes. */
#include "inject/sample/clocks.h"

#include "core/os/darwin/mach_thread.h"
#include "inject/runtime/process.h"
#include "inject/sample/sampler.h"

#include <pthread/qos.h>

typedef struct {
    uint64_t started; /* tells the thread from earlier ones with its number */
    uint64_t last_ns;
} visits;

static hd_storage_key key = {.size = sizeof(visits)};

void hd_clocks_configure(void)
{
}

void hd_clocks_begin_thread(__attribute__((unused)) hd_thread *self)
{
}

void hd_clocks_open(void)
{
    /* The timers of lower classes are put off by milliseconds, to save power. */
    pthread_set_qos_class_self_np(QOS_CLASS_USER_INTERACTIVE, 0);
    /* A thread's first use of our thread-locals calls malloc, whose lock a suspended one may hold.
     */
    *(hd_thread *volatile *)&hd_thread_self = NULL;
}

static void sample(hd_thread *thread, uint64_t interval_ns)
{
    uint64_t start_ns = hd_process_elapsed_ns();
    hd_tracer *tracer = hd_tracer_get(&thread->sample_tracer);
    hd_registers registers;
    if (!tracer || !hd_mach_thread_suspend(thread->tid, &registers)) {
        thread->record->lost++;
        return;
    }
    if (hd_sampler_read_clocks(thread, hd_process_elapsed_ns())) {
        hd_weight weight = hd_ledger_claim_runnable(&thread->ledger, interval_ns);
        if (weight.time_ns > 0)
            hd_sampler_charge_running(thread, tracer, &registers, weight);
    }
    hd_mach_thread_resume(thread->tid);
    thread->record->own_ns += hd_process_elapsed_ns() - start_ns;
}

/* The thread cannot end meanwhile, since that takes its lock. Sleepers are left to the looks. */
static void visit(hd_thread *thread, uint64_t interval_ns)
{
    if (hd_process_paused || !hd_thread_try_lock(thread))
        return;
    if (thread->phase == HD_THREAD_RUNNING && hd_mach_thread_status_of(thread->tid).is_runnable)
        sample(thread, interval_ns);
    hd_thread_unlock(thread);
}

uint64_t hd_clocks_update(void)
{
    uint64_t next_ns = UINT64_MAX;
    for (uint32_t number = 0; hd_sampler_is_on() && number < hd_thread_count(); number++) {
        hd_thread *thread = hd_thread_at(number);
        visits *own = thread ? hd_thread_storage(thread, &key) : NULL;
        if (!own || thread->phase != HD_THREAD_RUNNING)
            continue;
        uint64_t now_ns = hd_process_elapsed_ns(), period_ns = hd_sampler_period_ns(thread);
        if (own->started != thread->record->started)
            *own = (visits){thread->record->started, now_ns};
        /* A little early will do, so that one waking serves all the threads. */
        if (now_ns - own->last_ns >= period_ns - period_ns / 4) {
            visit(thread, now_ns - own->last_ns);
            own->last_ns = now_ns;
        }
        next_ns = HD_MIN(next_ns, own->last_ns + period_ns);
    }
    return next_ns;
}

void hd_clocks_close(void)
{
}
