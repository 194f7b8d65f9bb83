/* Notes when the process last moved on, so that a job that meets its time limit can be told to have
 * been stuck or advancing. Signal-safe. */
#include "core/format/clues.h"
#include "core/format/mpi_table.h"
#include "inject/fault/crash.h"
#include "inject/fault/snapshot.h"
#include "inject/runtime/process.h"

/* A thread at the last look. */
typedef struct {
    uint64_t samples, blocked_at_cpu_ns;
    uint32_t latest, repeats;
} reading;

static hd_storage_key key = {.size = sizeof(reading)};

static bool is_poll(uint32_t function)
{
    if (function >= HEDDLE_MPI_FUNCTIONS)
        return true;
    return hd_mpi_descriptions[function].kind == HEDDLE_MPI_KIND_TEST ||
           function == HEDDLE_MPI_Iprobe || function == HEDDLE_MPI_Improbe;
}

static bool has_communicated(const hd_recent_record *ring, reading *last)
{
    uint32_t latest = ring->latest, repeats = ring->calls[latest % HD_RECENT_CALLS].repeats;
    uint32_t fresh = latest != last->latest ? latest - last->latest : repeats != last->repeats;
    last->latest = latest;
    last->repeats = repeats;
    /* The count of a call that is repeated without end stops at its greatest value. */
    fresh = HD_MAX(fresh, repeats == UINT32_MAX);
    for (uint32_t age = 0; age < HD_MIN(fresh, HD_RECENT_CALLS); age++) {
        if (!is_poll(ring->calls[(latest - age) % HD_RECENT_CALLS].function))
            return true;
    }
    return false;
}

static bool has_run(const hd_thread *thread, reading *last)
{
    bool worked =
        thread->record->samples != last->samples && thread->record->last_state == HD_STATE_WORK;
    bool woke = thread->blocked_at_cpu_ns != last->blocked_at_cpu_ns &&
                thread->last_blocked.state == HD_STATE_BLOCKED;
    last->samples = thread->record->samples;
    last->blocked_at_cpu_ns = thread->blocked_at_cpu_ns;
    return worked || woke;
}

static void tick(uint64_t elapsed_ns)
{
    static hd_table pulses;
    hd_pulse_record *pulse =
        hd_crash_is_under_way() ? NULL : hd_process_record(&pulses, HD_KIND_PULSE, sizeof *pulse);
    for (uint32_t number = 0; pulse && number < hd_thread_count(); number++) {
        hd_thread *thread = hd_thread_at(number);
        reading *last = thread && !(thread->record->flags & HD_THREAD_MPI_HELPER)
                            ? hd_thread_storage(thread, &key)
                            : NULL;
        if (!last)
            continue;
        const hd_recent_record *ring = hd_recent_calls_if_any(thread);
        if (ring && has_communicated(ring, last))
            pulse->communicated_ns = elapsed_ns;
        /* While the program has paused heddle, no sample shows that it runs. */
        if (has_run(thread, last) || hd_process_paused)
            pulse->ran_ns = elapsed_ns;
    }
}

const hd_service hd_service_pulse = {.tick = tick};
