/* Times synchronising collectives by round, so that the merge can tell who came late. It wraps no
 * other call: waits for single ranks are judged from the profile's totals. */
#include "core/base/hash.h"
#include "core/format/lateness.h"
#include "core/memory/map.h"
#include "core/os/clock.h"
#include "inject/mpi/state/comms.h"
#include "inject/mpi/tools/lead_up.h"
#include "inject/mpi/tools/tally.h"
#include "inject/runtime/process.h"

/* The collectives of one communicator. */
typedef struct {
    uint64_t comm, calls;
    uint64_t left_ns;      /* when the last one ended */
    hd_lead_up_times left; /* of the thread that made it, at that moment */
} series;

typedef struct {
    hd_round_record *record; /* NULL if the call is not recorded */
    bool drawn;
    uint64_t entered_ns;
} visit;

static heddle_spinlock lock;
static hd_map series_by_index = HD_MAP_OF(series);
static hd_map round_numbers = HD_MAP_OF(uint32_t);
static hd_table rounds;
static uint64_t initialised_ns;

static series *series_of(const hd_mpi_comm *comm)
{
    series *found = hd_map_reach(&series_by_index, comm->index);
    if (found && found->comm != comm->id)
        *found = (series){.comm = comm->id, .left_ns = initialised_ns};
    return found;
}

/* An index into `rounds` plus one, or HD_NO_ROUND once that is full. */
static uint32_t round_of(const hd_mpi_comm *comm, uint32_t slot)
{
    uint64_t key = hd_hash_pair(comm->id, slot);
    uint32_t *number = hd_map_find(&round_numbers, key), index;
    if (number)
        return *number;
    hd_round_record *record =
        round_numbers.count < HD_ROUNDS_MAX ? hd_table_append(&rounds, 1, &index) : NULL;
    number = record ? hd_map_reach(&round_numbers, key) : NULL;
    if (!number)
        return HD_NO_ROUND;
    *record = (hd_round_record){.comm = comm->id, .slot = slot, .members = (uint32_t)comm->size};
    return *number = index + 1;
}

/* Limited to the lead, as another thread may have made the last call. */
static void add_lead(hd_round_record *record, const series *own, uint64_t now_ns,
                     hd_lead_up_times now)
{
    uint64_t lead_ns = now_ns - HD_MIN(now_ns, own->left_ns);
    record->lead_ns += lead_ns;
    record->lead_mpi_ns += HD_MIN(now.mpi_ns - HD_MIN(now.mpi_ns, own->left.mpi_ns), lead_ns);
    record->lead_own_ns += HD_MIN(now.own_ns - HD_MIN(now.own_ns, own->left.own_ns), lead_ns);
}

static visit enter(hd_thread *self, const hd_mpi_comm *comm, bool finalizes)
{
    visit entry = {.entered_ns = hd_os_now_ns()};
    uint32_t round = HD_NO_ROUND;
    hd_mpi_acquire(&lock);
    series *own = series_of(comm);
    uint64_t number = own ? own->calls++ : 0;
    if (own && self && !hd_process_paused)
        round = round_of(comm, finalizes ? HD_SLOT_FINALIZE : number % HD_ROUND_SLOTS);
    if (round != HD_NO_ROUND) {

        entry.record = hd_table_at(&rounds, round - 1);
        add_lead(entry.record, own, entry.entered_ns, hd_lead_up_so_far(self));
        entry.drawn = hd_hash_pair(comm->id, number) % (entry.record->calls + 1) == 0;
    }
    hd_mpi_release(&lock);
    if (self) {
        hd_lead_up_begin(self);
        hd_lead_up_close(self, round);
    }
    return entry;
}

static void leave(hd_thread *self, const hd_mpi_comm *comm, const visit *entry)
{
    uint64_t now_ns = hd_os_now_ns();
    hd_mpi_tally_catch_up(now_ns - entry->entered_ns); /* or it would count for the next round */
    hd_mpi_acquire(&lock);
    series *own = series_of(comm);
    if (own) {
        own->left_ns = now_ns;
        own->left = self ? hd_lead_up_so_far(self) : (hd_lead_up_times){0};
    }
    if (entry->record) {
        entry->record->calls++;
        entry->record->stay_ns += now_ns - entry->entered_ns;
        if (entry->drawn)
            entry->record->drawn_stay_ns = now_ns - entry->entered_ns;
    }
    hd_mpi_release(&lock);
}

static int on_round(heddle_mpi_call *call, void *state)
{
    (void)state;
    bool finalizes = call->function == HEDDLE_MPI_Finalize;
    const hd_mpi_comm *comm =
        finalizes ? hd_mpi_comm_find(hd_mpi.COMM_WORLD) : hd_mpi_comm_of(call);
    if (!comm || comm->size < 2 || comm->inter || comm->spans_worlds || !hd_process_is_measured() ||
        hd_mpi_is_forked())
        return heddle_mpi_next(call);
    visit entry = enter(hd_thread_self, comm, finalizes);
    int error = heddle_mpi_next(call);
    leave(hd_thread_self, comm, &entry);
    return error;
}

static int on_init(heddle_mpi_call *call, void *state)
{
    (void)state;
    int error = heddle_mpi_next(call);
    initialised_ns = hd_os_now_ns();
    if (hd_thread_self)
        hd_lead_up_begin(hd_thread_self);
    return error;
}

static bool start(heddle_mpi_setup *setup)
{
    if (!hd_process_is_measured())
        return false;
    initialised_ns = hd_os_now_ns();
    hd_table_init(&rounds, hd_process_segment(), HD_KIND_ROUND, HD_OWNER_PROCESS,
                  sizeof(hd_round_record), HD_ROUNDS_MAX);
    heddle_mpi_wrapper **wrap = setup->wrappers;
    for (heddle_mpi_function function = 0; function < HEDDLE_MPI_FUNCTIONS; function++)
        if (hd_mpi_synchronises(&hd_mpi_descriptions[function]))
            wrap[function] = on_round;
    wrap[HEDDLE_MPI_Finalize] = on_round;
    wrap[HEDDLE_MPI_Init] = wrap[HEDDLE_MPI_Init_thread] = wrap[HEDDLE_MPI_Session_init] = on_init;
    return true;
}

const hd_mpi_tool hd_tool_lateness = {.name = "lateness", .start = start};
