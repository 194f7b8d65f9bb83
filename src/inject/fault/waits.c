/* Signal-safe. */
#include "inject/fault/waits.h"

#include "core/base/hash.h"
#include "core/os/clock.h"
#include "core/os/exiting.h"
#include "core/os/timers.h"
#include "core/tally/texts.h"
#include "inject/fault/kin.h"
#include "inject/fault/snapshot.h"
#include "inject/fault/thread_obstacle.h"
#include "inject/interpose/signals.h"
#include "inject/runtime/process.h"

/* glibc's thread descriptor, which holds the word that a join waits on, is at least this long. */
#define DESCRIPTOR_BYTES 2048
#define COSTLIEST_POLL_NS (50 * HD_MICROSECOND)
#define LEAST_TELLING_NS HD_MILLISECOND
/* With less than one part in this many of a processor, a thread may only be on its way to sleep. */
#define COMPUTING_PART 32
#define SHORTEST_SPAN_NS (40 * HD_MILLISECOND)
/* A thread that wakes often may be caught awake at this many looks in a row. */
#define WAKEFUL_LOOKS 4

/* A thread at the last heartbeat. */
typedef struct {
    uint64_t cpu_ns, polls, polling_ns;
    uint32_t drowsy_looks; /* for which it still counts as one that sleeps */
    uint32_t wait_serial;  /* as in hd_thread_obstacle */
    hd_obstacle obstacle;
} reading;

/* A timer is far off if it is not due within this many times the limit, or this time at least. */
#define HORIZON_FACTOR 5
#define SHORTEST_HORIZON_SECONDS 60

/* The signals that pending timers will send, by what the program does with them. */
typedef struct {
    bool is_read, calls_function;
    uint64_t all, handled, watchdogs;
} alarms;

static const hd_obstacle file_obstacles[] = {
    [HD_WAITS_TO_READ] = HD_OBSTACLE_READ,     [HD_WAITS_TO_WRITE] = HD_OBSTACLE_WRITE,
    [HD_WAITS_TO_OPEN] = HD_OBSTACLE_OPEN,     [HD_WAITS_TO_LOCK] = HD_OBSTACLE_FILE_LOCK,
    [HD_WAITS_TO_ACCEPT] = HD_OBSTACLE_ACCEPT, [HD_WAITS_TO_CONNECT] = HD_OBSTACLE_CONNECT};

hd_thread_obstacle (*hd_find_thread_obstacle)(hd_thread *thread, bool is_asleep);

static hd_storage_key wait_key = {.size = sizeof(hd_own_record)};
static hd_storage_key obstacle_key = {.size = sizeof(hd_own_record)};
static hd_storage_key reading_key = {.size = sizeof(reading)};
static uint64_t interval_ns, horizon_seconds, last_heartbeat_ns, settled_state;
static hd_heartbeat heartbeat;
static _Atomic uint64_t marks;
static _Atomic bool ended;

bool hd_waits_are_kept(void)
{
    return interval_ns;
}

void hd_waits_start(uint64_t hang_after_ns)
{
    interval_ns = hang_after_ns ? hd_heartbeat_interval_ns(hang_after_ns) : 0;
    horizon_seconds = HD_MAX(hang_after_ns / HD_SECOND * HORIZON_FACTOR, SHORTEST_HORIZON_SECONDS);
    last_heartbeat_ns = settled_state = 0;
    marks = 0;
    heartbeat = (hd_heartbeat){0};
    ended = false;
}

hd_wait_record *hd_wait_of(hd_thread *thread)
{
    return hd_thread_record_of(thread, &wait_key, HD_KIND_WAIT, sizeof(hd_wait_record));
}

void hd_waits_mark_progress(void)
{
    if (interval_ns)
        atomic_fetch_add_explicit(&marks, 1, memory_order_relaxed);
}

static void read_alarms(alarms *pending)
{
    hd_timers timers = hd_os_pending_timers(horizon_seconds);
    *pending = (alarms){true, timers.calls_function, .all = timers.signals};
    for (int signal = 1; signal <= 64; signal++) {
        uint64_t bit = timers.signals & 1ULL << (signal - 1);
        hd_signal_handler handler = bit ? hd_signal_handler_of(signal) : SIG_IGN;
        if (handler != SIG_IGN)
            *(handler == SIG_DFL || !(bit & timers.soon_signals) ? &pending->watchdogs
                                                                 : &pending->handled) |= bit;
    }
}

/* A handler may end any wait, in any thread. An alarm that kills, or is far off, is a watchdog, and
 * excuses only a thread that waits for signals. */
static bool timer_ends(int tid, const hd_sleep *sleep, alarms *pending)
{
    if (!pending->is_read)
        read_alarms(pending);
    hd_awaited awaited = hd_os_awaited_in(tid, sleep);
    return awaited.watches_timer || pending->calls_function || awaited.taken & pending->all ||
           (awaited.admitted ? awaited.admitted & (pending->handled | pending->watchdogs)
                             : pending->handled);
}

static hd_doing doing_asleep(hd_sleep sleep, uint32_t *other_thread)
{
    for (uint32_t number = 0; sleep.word && number < hd_thread_count(); number++) {
        const hd_thread *other = hd_thread_at(number);
        if (!other || other->phase != HD_THREAD_RUNNING)
            continue;
        *other_thread = number;
        if (other->tid == sleep.mutex_owner)
            return HD_DOING_LOCK;
        if (other->start_routine && sleep.word - other->stack.high < DESCRIPTOR_BYTES)
            return HD_DOING_JOIN;
    }
    *other_thread = 0;
    return sleep.kind == HD_SLEEP_INSIDE    ? HD_DOING_DORMANT
           : sleep.kind == HD_SLEEP_OUTSIDE ? HD_DOING_INPUT
           : sleep.kind == HD_SLEEP_CHILD   ? HD_DOING_CHILD
                                            : HD_DOING_SLEEP;
}

static bool is_only_thread(const hd_thread *thread)
{
    for (uint32_t number = 0; number < hd_thread_count(); number++) {
        const hd_thread *other = hd_thread_at(number);
        if (other && other != thread && other->phase != HD_THREAD_FREE)
            return false;
    }
    return true;
}

/* A runtime may spin for ever: for a team that a fork has left behind, or for work from a first
 * thread that waits outside the process. */
static bool spins_in_vain(const hd_thread *thread)
{
    if (thread->number == 0)
        return hd_lost_threads() && is_only_thread(thread);
    const hd_wait_record *first = hd_wait_of(hd_thread_at(0));
    return first && (first->doing == HD_DOING_CHILD || first->doing == HD_DOING_INPUT);
}

/* Some programs use these locks as semaphores, which another thread releases. */
static bool may_be_released(const hd_thread *waiter, hd_thread_obstacle found)
{
    if (found.holder != waiter->number ||
        (found.obstacle != HD_OBSTACLE_SPIN_LOCK && found.obstacle != HD_OBSTACLE_OPENMP_LOCK))
        return false;
    for (uint32_t number = 0; number < hd_thread_count(); number++) {
        hd_thread *other = hd_thread_at(number);
        const reading *last = other && other != waiter && other->phase == HD_THREAD_RUNNING
                                  ? hd_thread_storage_if_any(other, &reading_key)
                                  : NULL;
        const hd_wait_record *wait = last && !last->obstacle ? hd_wait_of(other) : NULL;
        if (wait && (wait->doing == HD_DOING_WORK || wait->doing == HD_DOING_SLEEP))
            return true;
    }
    return false;
}

/* Corrects `doing` for a thread that has been in one wait of an agent's since the last look. */
static hd_doing doing_among_threads(hd_thread *thread, hd_doing doing, hd_sleep_kind sleep,
                                    reading *now, uint32_t *other_thread)
{
    if (doing == HD_DOING_LOCK)
        now->obstacle = HD_OBSTACLE_MUTEX;
    if (!hd_find_thread_obstacle)
        return doing;
    hd_thread_obstacle found = hd_find_thread_obstacle(thread, sleep != HD_SLEEP_NONE);
    bool is_same = found.serial == now->wait_serial;
    now->wait_serial = found.serial;
    if (!is_same || !found.obstacle || now->obstacle || hd_doing_is_mpi(doing) ||
        doing == HD_DOING_JOIN || doing == HD_DOING_CHILD || may_be_released(thread, found))
        return doing;
    now->obstacle = found.obstacle;
    if (found.obstacle == HD_OBSTACLE_TEAM)
        return spins_in_vain(thread) ? HD_DOING_DORMANT : doing;
    *other_thread = found.holder;
    return HD_DOING_LOCK;
}

/* Returns how long a working thread waited for a processor during the last `span_ns`. */
static uint64_t classify(hd_thread *thread, hd_wait_record *wait, reading *last, uint64_t span_ns,
                         alarms *pending)
{
    reading now = {last->cpu_ns, wait->polls, wait->polling_ns, .wait_serial = last->wait_serial};
    hd_os_thread_cpu_ns(thread->tid, &now.cpu_ns);
    uint64_t used_ns = now.cpu_ns - HD_MIN(last->cpu_ns, now.cpu_ns);
    hd_sleep sleep = hd_os_thread_sleep(thread->tid);
    /* Tests sprinkled through a computation are no polling loop, even if they yield for long. */
    uint64_t count = now.polls - last->polls;
    bool spins =
        used_ns < count * COSTLIEST_POLL_NS && 4 * (now.polling_ns - last->polling_ns) >= used_ns;
    bool dozes = count > 0 && sleep.kind == HD_SLEEP_PASSING && 2 * used_ns < span_ns;
    /* A poller that yields on a crowded processor runs too little to be told by its pace. */
    bool is_crowded_out = sleep.kind == HD_SLEEP_NONE && used_ns < LEAST_TELLING_NS &&
                          (count > 0 || wait->doing == HD_DOING_POLL);
    bool polls = spins || dozes || is_crowded_out;
    bool rests_between_polls = wait->doing == HD_DOING_POLL && used_ns == 0;
    if (4 * used_ns < span_ns)
        now.drowsy_looks =
            sleep.kind != HD_SLEEP_NONE ? WAKEFUL_LOOKS : HD_MAX(last->drowsy_looks, 1) - 1;
    hd_doing awake = now.drowsy_looks ? HD_DOING_SLEEP : HD_DOING_WORK;
    hd_doing doing = wait->blocked                  ? HD_DOING_MPI
                     : polls || rests_between_polls ? HD_DOING_POLL
                     : used_ns > 0 || sleep.kind == HD_SLEEP_NONE
                         ? awake
                         : doing_asleep(sleep, &wait->other_thread);
    now.obstacle = doing == HD_DOING_INPUT ? file_obstacles[sleep.file_wait] : HD_OBSTACLE_NONE;
    doing = doing_among_threads(thread, doing, sleep.kind, &now, &wait->other_thread);
    *last = now;
    if (thread->sleeps_in_collective && used_ns == 0 && sleep.kind != HD_SLEEP_NONE)
        doing = HD_DOING_COLLECTIVE;
    else if (wait->doing == HD_DOING_COLLECTIVE)
        wait->progress++;
    bool is_endless = doing == HD_DOING_DORMANT || doing == HD_DOING_INPUT;
    wait->doing = is_endless && timer_ends(thread->tid, &sleep, pending) ? HD_DOING_SLEEP : doing;
    bool is_runnable = doing == awake && sleep.kind == HD_SLEEP_NONE;
    return is_runnable ? span_ns - HD_MIN(used_ns, span_ns) : 0;
}

/* A sleep may be one of many in a loop that looks for a file, and a child may be a launcher. */
static bool may_wait_outward(const hd_wait_record *wait)
{
    if (wait->doing == HD_DOING_MPI || wait->doing == HD_DOING_POLL)
        return wait->opaque;
    return wait->doing == HD_DOING_INPUT || wait->doing == HD_DOING_SLEEP ||
           wait->doing == HD_DOING_CHILD;
}

/* Brings the heartbeat up to date, and returns a hash of all that must not change in a deadlock. */
static uint64_t look(uint64_t span_ns)
{
    static const uint32_t flags[] = {[HD_DOING_WORK] = HD_HEARTBEAT_BUSY,
                                     [HD_DOING_SLEEP] = HD_HEARTBEAT_BUSY | HD_HEARTBEAT_DOZES,
                                     [HD_DOING_DORMANT] = HD_HEARTBEAT_ASLEEP,
                                     [HD_DOING_INPUT] = HD_HEARTBEAT_ASLEEP,
                                     [HD_DOING_LOCK] = HD_HEARTBEAT_LOCKED,
                                     [HD_DOING_JOIN] = HD_HEARTBEAT_LOCKED,
                                     [HD_DOING_COLLECTIVE] = HD_HEARTBEAT_IN_MPI,
                                     [HD_DOING_POLL] = HD_HEARTBEAT_IN_MPI,
                                     [HD_DOING_MPI] = HD_HEARTBEAT_IN_MPI};
    uint64_t state = 1, starved_ns = 0, progress = marks, entered = 0;
    alarms pending = {0};
    heartbeat.flags = progress ? HD_HEARTBEAT_MARKS : 0;
    for (uint32_t number = 0; number < hd_thread_count(); number++) {
        hd_thread *thread = hd_thread_at(number);
        const hd_own_record *own = thread ? hd_thread_storage_if_any(thread, &wait_key) : NULL;
        hd_wait_record *wait = own ? own->record : NULL;
        reading *last = wait ? hd_thread_storage(thread, &reading_key) : NULL;
        if (!last)
            continue;
        if (thread->phase != HD_THREAD_RUNNING || thread->record->flags & HD_THREAD_MPI_HELPER) {
            wait->doing = HD_DOING_NOTHING;
        } else {
            uint64_t before_ns = last->cpu_ns,
                     own_ns = classify(thread, wait, last, span_ns, &pending);
            if (before_ns && wait->doing == HD_DOING_WORK &&
                last->cpu_ns - before_ns >= span_ns / COMPUTING_PART)
                heartbeat.flags |= HD_HEARTBEAT_COMPUTES;
            starved_ns = HD_MAX(starved_ns, own_ns);
        }
        heartbeat.flags |= flags[wait->doing] | (may_wait_outward(wait) ? HD_HEARTBEAT_OUTWARD : 0);
        progress += wait->progress;
        entered += wait->blocked;
        uint64_t cpu_ns;
        if (wait->doing == HD_DOING_LOCK && last->obstacle != HD_OBSTACLE_MUTEX)
            state = hd_hash_pair(state, (uint64_t)last->wait_serial << 32 | number);
        else if (flags[wait->doing] == HD_HEARTBEAT_LOCKED &&
                 hd_os_thread_cpu_ns(thread->tid, &cpu_ns))
            state = hd_hash_pair(state, cpu_ns + number);
    }
    hd_own_exit_record()->progress = progress;
    heartbeat.changes = 2 * progress + entered;
    heartbeat.starved_ns += starved_ns;
    return hd_hash_pair(state, heartbeat.changes);
}

/* Each look is published, so that no verdict rests on a snapshot from after the end of a stall. */
static uint64_t look_and_publish(uint64_t elapsed_ns)
{
    uint64_t state = look(elapsed_ns - last_heartbeat_ns);
    last_heartbeat_ns = elapsed_ns;
    heartbeat.serial++;
    heartbeat.launch = hd_launch_tag_of(hd_process_header());
    char name[HD_NOTE_NAME_BYTES];
    hd_note_name(HD_FOLDER_HEARTBEATS, hd_process_header(), name);
    if (!ended)
        hd_note_write(hd_process_header()->parts, name, &heartbeat, sizeof heartbeat);
    return state;
}

void hd_waits_heartbeat(uint64_t elapsed_ns)
{
    if (interval_ns && (!last_heartbeat_ns || elapsed_ns >= last_heartbeat_ns + interval_ns))
        look_and_publish(elapsed_ns);
}

static void save_obstacle(hd_thread *thread)
{
    const reading *last = hd_thread_storage_if_any(thread, &reading_key);
    hd_obstacle_record *record =
        last ? hd_thread_record_of(thread, &obstacle_key, HD_KIND_OBSTACLE, sizeof *record) : NULL;
    if (!record)
        return;
    *record = (hd_obstacle_record){.kind = last->obstacle, .descriptor = -1};
    if (!hd_obstacle_is_file(last->obstacle))
        return;
    hd_sleep sleep = hd_os_thread_sleep(thread->tid);
    char name[HD_TEXT_LENGTH_MAX] = "";
    if (sleep.file_wait)
        hd_os_awaited_file(thread->tid, &sleep, name, sizeof name);
    *record = (hd_obstacle_record){file_obstacles[sleep.file_wait], sleep.descriptor,
                                   hd_process_text(name)};
}

void hd_waits_settle(void)
{
    if (!interval_ns)
        return;
    /* A short span could not tell a polling loop from work. */
    if (hd_process_elapsed_ns() - last_heartbeat_ns < SHORTEST_SPAN_NS)
        hd_os_sleep(SHORTEST_SPAN_NS);
    uint64_t state = look_and_publish(hd_process_elapsed_ns());
    hd_own_exit_record()->steady = state == settled_state;
    settled_state = state;
    for (uint32_t number = 0; number < hd_thread_count(); number++) {
        if (hd_thread_at(number))
            save_obstacle(hd_thread_at(number));
    }
}

void hd_waits_end(hd_ending ending)
{
    if (!interval_ns)
        return;
    char name[HD_NOTE_NAME_BYTES];
    ended = ending != HD_ENDING_EXEC;
    hd_note_name(HD_FOLDER_HEARTBEATS, hd_process_header(), name);
    hd_note_remove(hd_process_header()->parts, name);
}
