/* Signal-safe. */
#include "inject/mpi/tools/lead_up.h"

#include "core/base/hash.h"
#include "core/format/lateness.h"
#include "inject/runtime/process.h"
#include "inject/runtime/service.h"

/* Guarded by the thread's lock. */
typedef struct {
    hd_table records;
    uint32_t count;
    uint32_t first_open; /* no record before this waits for a round */
    atomic_bool has_open;
    uint64_t quantum_ns; /* a record takes in charges until it has this much */
    uint64_t draws;
    _Atomic uint64_t mpi_ns, own_ns;
} lead_up;

static hd_storage_key key = {.size = sizeof(lead_up)};

static hd_lead_up_record *record_at(const lead_up *log, uint32_t index)
{
    return hd_table_at(&log->records, index);
}

/* One of the two stands for both, with a chance in proportion to its time. */
static hd_lead_up_record draw(lead_up *log, hd_lead_up_record first, hd_lead_up_record second)
{
    uint64_t time_ns = first.time_ns + second.time_ns;
    hd_lead_up_record drawn =
        hd_hash_pair(++log->draws, 1) % time_ns < first.time_ns ? first : second;
    drawn.time_ns = time_ns;
    return drawn;
}

static void halve(lead_up *log)
{
    uint64_t total_ns = 0;
    for (uint32_t i = 0; i < log->count; i += 2) {
        hd_lead_up_record pair = draw(log, *record_at(log, i), *record_at(log, i + 1));
        *record_at(log, i) = *record_at(log, i + 1) = (hd_lead_up_record){0};
        *record_at(log, i / 2) = pair;
        total_ns += pair.time_ns;
    }
    log->count /= 2;
    log->first_open /= 2;
    log->quantum_ns = total_ns / log->count;
}

static void add(lead_up *log, hd_lead_up_record fresh)
{
    hd_lead_up_record *last = log->count ? record_at(log, log->count - 1) : NULL;
    if (last && last->time_ns < log->quantum_ns) {
        *last = draw(log, *last, fresh);
    } else {
        if (log->count == HD_LEAD_UPS_MAX)
            halve(log);
        last = hd_table_reach(&log->records, log->count);
        if (!last)
            return;
        *last = fresh;
        log->count++;
    }
    log->first_open = HD_MIN(log->first_open, log->count - 1);
    log->has_open = true;
}

static void charge(hd_thread *thread, hd_charge *charged)
{
    lead_up *log = hd_thread_storage_if_any(thread, &key);
    if (!log || !log->records.segment || !charged->time_ns)
        return;
    hd_state state = charged->place.state;
    if (state == HD_STATE_MPI) {
        log->mpi_ns += charged->time_ns;
        return;
    }
    log->own_ns += state == HD_STATE_BLOCKED ? charged->time_ns
                   : state == HD_STATE_WORK  ? charged->cpu_ns
                                             : 0;
    add(log, (hd_lead_up_record){.path = charged->place.path, .time_ns = charged->time_ns});
}

void hd_lead_up_begin(hd_thread *self)
{
    if (hd_thread_storage_if_any(self, &key) || !hd_thread_lock(self))
        return;
    lead_up *log = hd_thread_storage(self, &key);
    if (log)
        hd_table_init(&log->records, hd_process_segment(), HD_KIND_LEAD_UP, self->number,
                      sizeof(hd_lead_up_record), HD_LEAD_UPS_MAX);
    hd_thread_unlock(self);
}

void hd_lead_up_close(hd_thread *self, uint32_t round)
{
    lead_up *log = hd_thread_storage_if_any(self, &key);
    if (!log || !log->has_open || !hd_thread_lock(self))
        return;
    for (; log->first_open < log->count; log->first_open++) {
        hd_lead_up_record *record = record_at(log, log->first_open);
        record->round = record->round ? record->round : round;
    }
    log->has_open = false;
    hd_thread_unlock(self);
}

hd_lead_up_times hd_lead_up_so_far(hd_thread *self)
{
    const lead_up *log = hd_thread_storage_if_any(self, &key);
    return log ? (hd_lead_up_times){log->mpi_ns, log->own_ns} : (hd_lead_up_times){0};
}

const hd_service hd_service_lead_up = {.charge = charge};
