#include "inject/mpi/tools/tally.h"

#include "inject/fault/snapshot.h"
#include "inject/mpi/entry/place.h"
#include "inject/sample/linux/ticks.h"
#include "inject/sample/sampler.h"

#define SITES_MAX (1 << 16)
#define PEERS_MAX (1 << 22)
#define TIMED_FIRST_CALLS 1024
#define TIMED_ABOVE_MEAN_NS 4096
/* A greater lack is not by chance, but as when another thread paused the sampling. */
#define MOST_LACKING_NS (100 * HD_MILLISECOND)

_Thread_local hd_mpi_tallies *hd_mpi_own_tallies;

static hd_storage_key key = {.size = sizeof(hd_mpi_tallies)};

static void lose_count(void)
{
    static atomic_bool told;
    if (!atomic_exchange(&told, true))
        hd_mpi_notice("some MPI calls were not counted: their thread was not measured, or heddle "
                      "had no room for their site or peer.");
}

static hd_mpi_tallies *start_tallies(void)
{
    hd_thread *self = hd_thread_self;
    hd_mpi_tallies *own = self ? hd_thread_storage(self, &key) : NULL;
    if (own && !own->sites.segment) {
        own->site_index = own->peer_index = (hd_map)HD_MAP_OF(void *);
        own->charged = (hd_map)HD_MAP_OF(uint64_t);
        own->ring = hd_recent_calls(self);
        hd_table_init(&own->sites, hd_process_segment(), HD_KIND_MPI_SITE, self->number,
                      sizeof(hd_mpi_site_record), SITES_MAX);
        hd_table_init(&own->peers, hd_process_segment(), HD_KIND_MPI_PEER, self->number,
                      sizeof(hd_mpi_peer_record), PEERS_MAX);
    }
    return hd_mpi_own_tallies = own;
}

hd_mpi_site_record *hd_mpi_tally_find_site(heddle_mpi_function function, uintptr_t site)
{
    uint64_t site_key = hd_mpi_site_key(function, site);
    hd_mpi_tallies *own = hd_mpi_own_tallies ? hd_mpi_own_tallies : start_tallies();
    hd_mpi_site_record **known = own ? hd_map_reach(&own->site_index, site_key) : NULL;
    if (known && !*known && (*known = hd_table_append(&own->sites, 1, NULL))) {
        (*known)->site = hd_mpi_site_frame(site);
        (*known)->function = function;
    }
    if (!known || !*known) {
        lose_count();
        return NULL;
    }
    *hd_mpi_recent(own, site) = (hd_mpi_recent_site){site_key, *known};
    return *known;
}

static bool has_short_calls(const hd_mpi_site_record *record)
{
    return record->calls > TIMED_FIRST_CALLS &&
           record->timed_ns + record->sampled_ns < record->calls * TIMED_ABOVE_MEAN_NS;
}

/* Gives the call tree the time that was measured. Ticks give one call too much and the next too
 * little, so it is the sums over the site's timed calls that are compared. */
static void complete_samples(const hd_mpi_site_record *record, uint64_t charged_ns,
                             uint64_t timed_ns)
{
    charged_ns += record->unfinished_ns;
    hd_sampler_complete_call(timed_ns - HD_MIN(charged_ns, timed_ns));
}

static HD_NOINLINE void settle_samples(hd_mpi_tallies *own, const hd_mpi_site_record *record,
                                       bool is_long)
{
    uint64_t *charged_ns = hd_map_reach(&own->charged, (uintptr_t)record);
    if (!charged_ns)
        return;
    if (is_long || *charged_ns + record->unfinished_ns + 2 * hd_sampler_period_ns(hd_thread_self) <
                       record->timed_ns)
        complete_samples(record, *charged_ns, record->timed_ns);
    *charged_ns = HD_MAX(*charged_ns + record->unfinished_ns,
                         record->timed_ns - HD_MIN(record->timed_ns, MOST_LACKING_NS));
}

void hd_mpi_tally_catch_up(uint64_t call_ns)
{
    hd_mpi_tallies *own = hd_mpi_own_tallies;
    const hd_mpi_site_record *record = own && !own->sampled ? own->timed : NULL;
    const uint64_t *charged_ns = record && call_ns >= HD_LONG_CALL_NS
                                     ? hd_map_reach(&own->charged, (uintptr_t)record)
                                     : NULL;
    if (charged_ns)
        complete_samples(record, *charged_ns, record->timed_ns + call_ns);
    else
        hd_sampler_leave_call(call_ns);
}

/* Samples are kept beside the clock's reading, for a call that hangs or in which the job dies. */
static int pass_timed(heddle_mpi_call *call, hd_mpi_passer *pass, hd_mpi_site_record *record,
                      uint64_t (*read_clock)(void))
{
    hd_mpi_tallies *own = hd_mpi_own_tallies;
    hd_mpi_site_record *outer = own->timed;
    uint64_t outer_since_ns = own->timed_since_ns;
    hd_thread *self = hd_thread_self;
    bool misses_kernel = hd_sampler_misses_kernel();
    if (misses_kernel)
        hd_sampler_enter_kernel();
    uint64_t start_ns = own->timed_since_ns = read_clock();
    record->unfinished_ns = 0;
    record->in_timed_call = true;
    atomic_store_explicit(&own->timed, record, memory_order_release);
    atomic_store_explicit(&self->in_timed_call, true, memory_order_relaxed);
    int error = pass(call);
    uint64_t taken_ns = read_clock() - start_ns;
    record->timed_ns += taken_ns;
    record->usual_calls += 4 * taken_ns * record->calls >= record->timed_ns;
    if (misses_kernel)
        hd_sampler_leave_kernel(0);
    if (HD_UNLIKELY(taken_ns >= HD_LONG_CALL_NS || record->unfinished_ns) && hd_sampler_is_on())
        settle_samples(own, record, taken_ns >= HD_LONG_CALL_NS);
    atomic_store_explicit(&self->in_timed_call, outer != NULL, memory_order_relaxed);
    record->in_timed_call = false;
    atomic_store_explicit(&own->timed, outer, memory_order_relaxed);
    own->timed_since_ns = outer_since_ns;
    return error;
}

hd_mpi_outcome hd_mpi_tally_slowly(heddle_mpi_call *call, hd_mpi_passer *pass)
{
    hd_mpi_site_record *record = hd_mpi_tally_site(call->function, call->site);
    if (!record)
        return (hd_mpi_outcome){NULL, pass(call)};
    record->calls++;
    bool is_short = has_short_calls(record);
    record->quick = is_short && hd_sampler_is_on();
    /* Without a sampler, the kernel's tick stands in for one: it is what steps the coarse clock. */
    int error = pass_timed(call, pass, record, is_short ? hd_os_coarse_now_ns : hd_os_now_ns);
    record->timed_calls += !is_short;
    return (hd_mpi_outcome){error ? NULL : record, error};
}

static HD_NOINLINE hd_mpi_peer_record *find_peer(hd_mpi_tallies *own, int world_rank, bool fetched)
{
    hd_mpi_peer_record **known = hd_map_reach(&own->peer_index, 2ULL * world_rank + fetched);
    if (known && !*known && (*known = hd_table_append(&own->peers, 1, NULL)))
        **known = (hd_mpi_peer_record){.rank = world_rank, .fetched = fetched};
    if (!known || !*known)
        lose_count();
    return known ? *known : NULL;
}

void hd_mpi_tally_peer(int world_rank, bool fetched, uint64_t bytes)
{
    hd_mpi_tallies *own = hd_mpi_own_tallies;
    if (world_rank == HD_NO_RANK)
        return;
    hd_mpi_peer_record **recent = &own->recent_peers[(unsigned)world_rank % HD_MPI_RECENT_PEERS];
    hd_mpi_peer_record *peer = *recent;
    if (!peer || peer->rank != world_rank || peer->fetched != fetched)
        peer = *recent = find_peer(own, world_rank, fetched);
    if (peer) {
        peer->messages++;
        peer->bytes += bytes;
    }
}

/* A sighting of a sleep stands for the short sleeps that nobody saw, too. But a site cannot have
 * slept for longer than all its calls took, so the rest stays owed. */
static void limit_sleep(hd_thread *thread, const hd_mpi_tallies *tallies,
                        const hd_mpi_site_record *timed, hd_charge *sample)
{
    uint64_t taken_ns = timed->timed_ns + (hd_os_now_ns() - tallies->timed_since_ns);
    uint64_t kept_ns = HD_MIN(sample->time_ns, taken_ns - HD_MIN(timed->unfinished_ns, taken_ns));
    hd_ledger_give_back_blocked(&thread->ledger, sample->time_ns - kept_ns);
    sample->time_ns = kept_ns;
}

static void charge(hd_thread *thread, hd_charge *sample)
{
    hd_mpi_tallies *tallies = hd_thread_storage_if_any(thread, &key);
    if (!tallies || sample->place.state != HD_STATE_MPI)
        return;
    hd_mpi_site_record *sampled = tallies->sampled, *timed = tallies->timed;
    if (sampled) {
        sampled->sampled_ns += sample->time_ns;
        sampled->quick = has_short_calls(sampled);
    } else if (timed) {
        if (thread != hd_thread_self && sample->samples > 0 && sample->cpu_ns == 0)
            limit_sleep(thread, tallies, timed, sample);
        timed->unfinished_ns += sample->time_ns;
    }
}

static void process_start(bool forked)
{
    if (forked)
        hd_mpi_own_tallies = NULL;
}

/* Another thread will take the tallies over. */
static void thread_end(hd_thread *thread)
{
    (void)thread;
    if (hd_mpi_own_tallies)
        hd_mpi_own_tallies->timed = NULL;
    hd_mpi_own_tallies = NULL;
}

const hd_service hd_service_mpi_tally = {
    .process_start = process_start, .thread_end = thread_end, .charge = charge};
