/* Signal-safe. */
#include "inject/threads/idleness.h"

#include "core/base/hash.h"
#include "core/os/peek.h"
#include "inject/python/interpreter.h"
#include "inject/runtime/checkpointer.h"
#include "inject/runtime/process.h"
#include "inject/sample/sampler.h"

#include <string.h>

#define LOCK_ACCOUNTS 16
/* With more threads than this a census is reused, so that its cost does not grow as a square. */
#define FEW_THREADS 64
#define CENSUS_LIFE_PER_THREAD_NS (2 * HD_MICROSECOND)
#define SUPERVISOR_WORK_NS (10 * HD_MILLISECOND)
/* Each costs system calls. The threads of a pool mostly wait alike, so the last speaks for the
 * rest. */
#define CHECKS_PER_CENSUS 2
/* After so many of the monitor's ticks without a culprit, waits that may have ended count too. */
#define QUIET_TICKS 16
#define FUTEX_LOCK_LIFE 16

static struct {
    hd_team everybody;
    hd_account locks[LOCK_ACCOUNTS];
    _Atomic uint32_t living, endings;
    _Atomic bool
        is_closed; /* Threads wait on after the final settlement, but nobody is to blame. */
} process;

void hd_idleness_reset(void)
{
    memset(&process, 0, sizeof process);
}

void hd_idleness_thread_made(hd_activity *creator)
{
    creator->worked_ns = 0;
    creator->endings_before = process.endings;
}

void hd_idleness_thread_began(void)
{
    process.living++;
}

void hd_idleness_thread_ended(void)
{
    process.living--;
    process.endings++;
}

bool hd_idleness_is_possible(void)
{
    return process.living > 1;
}

/* A thread that only starts several others and joins them was never meant to work. Once one of
 * them has ended, its wait stands for that one's. */
static bool supervises(const hd_activity *activity, hd_stance stance)
{
    return stance == HD_WAITS_FOR_END && process.living > 2 &&
           activity->worked_ns < SUPERVISOR_WORK_NS && activity->endings_before == process.endings;
}

/* NULL unless the thread can wait for the program's others, or keep them waiting. */
static hd_activity *member_at(uint32_t number)
{
    hd_thread *thread = hd_thread_at(number);
    bool counts = thread && thread->phase == HD_THREAD_RUNNING &&
                  !(thread->record->flags & HD_THREAD_MPI_HELPER);
    return counts ? hd_activity_of(thread) : NULL;
}

typedef struct {
    uint32_t idle, running, asleep;
    uint32_t lately_idle; /* among those that count as working */
} head_count;

typedef struct {
    uint32_t checks;
    bool last_answer;
} wait_checker;

/* No wrapper says when an inferred wait ends, but the words that the thread polled do. */
static bool still_waits(wait_checker *checker, const hd_thread *thread, const hd_activity *member)
{
    hd_inferred seen = member->inferred;
    if (seen.kind != HD_INFERRED_WAIT)
        return seen.kind == HD_INFERRED_NOTHING && thread->yielding.is_in_vain;
    if (seen.yields || seen.polled.count == 0)
        return !seen.yields || thread->yielding.is_in_vain;
    if (checker->checks++ < CHECKS_PER_CENSUS) {
        checker->last_answer = true;
        for (uint32_t i = 0; i < HD_MIN(seen.polled.count, HD_POLLED_MAX); i++)
            checker->last_answer &=
                hd_peek_equals(seen.polled.words[i].address, seen.polled.words[i].value);
    }
    return checker->last_answer;
}

static head_count count_heads(const hd_team *team)
{
    head_count heads = {0};
    wait_checker checker = {0};
    for (uint32_t number = 0; number < hd_thread_count(); number++) {
        const hd_activity *member = member_at(number);
        if (!member || (team != &process.everybody && member->team != team))
            continue;
        hd_stance stance = hd_activity_wait(member).stance;
        hd_state last_state = hd_thread_at(number)->record->last_state;
        if (stance == HD_WORKS && last_state != HD_STATE_MPI && team == &process.everybody) {
            if (still_waits(&checker, hd_thread_at(number), member))
                stance = HD_WAITS_FOR_ANY;
            else
                heads.lately_idle += member->inferred.kind == HD_INFERRED_WAIT;
        }
        if (stance == HD_WORKS || (last_state == HD_STATE_MPI && stance != HD_WAITS_FOR_TEAM))
            *(last_state == HD_STATE_BLOCKED ? &heads.asleep : &heads.running) += 1;
        else if (team == &process.everybody)
            heads.idle += stance < HD_WAITS_FOR_LOCK && !supervises(member, stance);
        else
            heads.idle += stance == HD_WAITS_FOR_TEAM;
    }
    return heads;
}

static head_count census(hd_team *team)
{
    if (hd_thread_count() <= FEW_THREADS)
        return count_heads(team);
    hd_census *kept = &team->census;
    uint64_t now_ns = hd_process_elapsed_ns();
    if (now_ns - kept->taken_ns > hd_thread_count() * CENSUS_LIFE_PER_THREAD_NS) {
        head_count heads = count_heads(team);
        kept->idle = heads.idle;
        kept->running = heads.running;
        kept->asleep = heads.asleep;
        kept->lately_idle = heads.lately_idle;
        kept->taken_ns = now_ns;
    }
    return (head_count){kept->idle, kept->running, kept->asleep, kept->lately_idle};
}

static bool anyone_works(hd_team *team)
{
    head_count heads = census(team);
    return heads.running + heads.asleep > 0;
}

bool hd_lock_is_held_elsewhere(const hd_activity *asker, const void *lock)
{
    for (uint32_t number = 0; number < hd_thread_count(); number++) {
        const hd_activity *member = member_at(number);
        if (member && member != asker && hd_activity_holds(member, lock))
            return true;
    }
    return false;
}

static hd_account *account_of_lock(const void *lock)
{
    return &process.locks[hd_hash_pair((uintptr_t)lock, 0) % LOCK_ACCOUNTS];
}

/* NULL if no thread of the process is to blame. */
static hd_account *account_for(const hd_activity *activity, hd_wait wait)
{
    if (process.is_closed || process.living < 2 || supervises(activity, wait.stance))
        return NULL;
    if (wait.stance >= HD_WAITS_FOR_LOCK)
        return account_of_lock(wait.lock);
    if (wait.stance == HD_WAITS_FOR_TEAM && activity->team->has_workers &&
        anyone_works(activity->team))
        return &activity->team->account;
    return anyone_works(&process.everybody) ? &process.everybody.account : NULL;
}

/* A wait that nobody causes is a timeout, a wait for another process, or the cost of waking. */
static void drop_idleness(hd_charge *charge)
{
    hd_place *place = &charge->place;
    place->state = charge->cpu_ns  ? HD_STATE_OVERHEAD
                   : charge->woken ? HD_STATE_WORK
                                   : HD_STATE_BLOCKED;
    if (place->path & HD_NODE_OTHER)
        return;
    hd_node_id parent = hd_tree_node(hd_process_tree(), place->path)->parent;
    bool needs_marker = charge->cpu_ns || parent == HD_NODE_ROOT;
    place->path = needs_marker ? hd_path_marker(parent, HD_MARKER_OVERHEAD) : parent;
}

static void pay_in(hd_thread *thread, const hd_activity *activity, hd_wait wait, hd_charge *charge)
{
    bool is_helper = thread->record->flags & HD_THREAD_MPI_HELPER;
    hd_account *account = is_helper ? NULL : account_for(activity, wait);
    if (!account)
        drop_idleness(charge);
    else if (wait.stance == HD_WAITS_FOR_UNSEEN_HOLDER)
        charge->idle_ns += charge->time_ns;
    else
        account->owed_ns += charge->time_ns;
}

static void blame_work(hd_thread *thread, hd_team *team, hd_charge *charge)
{
    if (team->account.owed_ns == 0)
        return;
    head_count heads = census(team);
    uint32_t culprits = heads.running + heads.asleep;
    /* Outside a team, a thread that sleeps while others run is most likely a bystander. */
    if (team == &process.everybody && heads.running > 0) {
        if (charge->place.state == HD_STATE_BLOCKED)
            return;
        culprits = heads.running;
    }
    if (heads.idle == 0 && team->account.quiet_ticks >= QUIET_TICKS)
        heads.idle = heads.lately_idle;
    uint64_t claim_ns = charge->time_ns * heads.idle / HD_MAX(culprits, 1);
    charge->idle_ns += hd_account_draw(&team->account, claim_ns, thread, charge->place);
}

static uint32_t count_waiters(const hd_activity *holder, const void *lock)
{
    uint32_t count = 0;
    for (uint32_t number = 0; number < hd_thread_count(); number++) {
        const hd_activity *member = member_at(number);
        hd_wait wait = member && member != holder ? hd_activity_wait(member) : (hd_wait){0};
        count += wait.stance >= HD_WAITS_FOR_LOCK && wait.lock == lock;
    }
    return count;
}

static void blame_for_lock(hd_thread *thread, const hd_activity *activity, const hd_charge *charge,
                           const void *lock, hd_marker marker)
{
    hd_account *account = account_of_lock(lock);
    uint32_t waiters = account->owed_ns ? count_waiters(activity, lock) : 0;
    if (waiters == 0)
        return;
    hd_charge blame = {.place = charge->place};
    blame.place.path = hd_path_marker(blame.place.path, marker);
    blame.idle_ns = hd_account_draw(account, charge->time_ns * waiters, thread, blame.place);
    hd_sampler_charge(thread, blame);
}

static void blame_holder(hd_thread *thread, const hd_activity *activity, const hd_charge *charge)
{
    for (uint32_t i = activity->held_count; i-- > 0;)
        blame_for_lock(thread, activity, charge, activity->held[i], HD_MARKER_LOCK_HELD);
    const void *gil = hd_gil_condition;
    /* A thread that has just been handed the GIL is charged for its own wait. */
    if (gil && charge->place.state != HD_STATE_IDLE && account_of_lock(gil)->owed_ns &&
        hd_python_holds_gil(thread))
        blame_for_lock(thread, activity, charge, gil, HD_MARKER_GIL_HELD);
}

static bool is_unseen(const hd_charge *charge, hd_state state)
{
    hd_node_id path = charge->place.path;
    return charge->place.state == state && !(path & HD_NODE_OTHER) &&
           hd_tree_node(hd_process_tree(), path)->frame == hd_marker_frame(HD_MARKER_UNSAMPLED);
}

/* Sleeps at a busy lock end before the monitor can see them. Ticks do find the thread on its way
 * out of them, so while they keep doing that, its unseen sleep is a wait for that lock. */
static bool place_unseen_sleep(hd_activity *activity, hd_charge *charge)
{
    if (charge->place.state == HD_STATE_IDLE && activity->inferred.may_sleep) {
        activity->futex_lock = charge->place;
        activity->futex_lock_life = FUTEX_LOCK_LIFE;
    } else if (activity->futex_lock_life > 0 && is_unseen(charge, HD_STATE_BLOCKED)) {
        charge->place = activity->futex_lock;
        return true;
    } else {
        activity->futex_lock_life -= activity->futex_lock_life > 0;
    }
    return false;
}

void hd_idleness_charge(hd_thread *thread, hd_charge *charge)
{
    hd_activity *activity = hd_activity_of(thread);
    if (!activity || !activity->team || charge->time_ns == 0)
        return;
    /* The monitor learns late of a wait for a processor, which may have come before the lock. */
    if (charge->cpu_ns || !is_unseen(charge, HD_STATE_WORK))
        blame_holder(thread, activity, charge);
    hd_wait wait = charge->cpu_ns ? activity->running_wait : activity->blocked_wait;
    if (place_unseen_sleep(activity, charge))
        wait = (hd_wait){.stance = HD_WAITS_FOR_UNSEEN_HOLDER};
    if (charge->place.state == HD_STATE_IDLE) {
        pay_in(thread, activity, wait, charge);
    } else if (!(thread->record->flags & HD_THREAD_MPI_HELPER)) {
        activity->worked_ns += charge->cpu_ns;
        blame_work(thread, activity->team, charge);
        blame_work(thread, &process.everybody, charge);
    }
}

static hd_node_id unknown_worker(void)
{
    return hd_path_marker(HD_NODE_ROOT, HD_MARKER_UNSAMPLED);
}

static hd_node_id unknown_holder(void)
{
    return hd_path_marker(unknown_worker(), HD_MARKER_LOCK_HELD);
}

void hd_idleness_settle(bool final)
{
    if (final || !hd_checkpointer_is_ending())
        process.is_closed = final;
    for (hd_account *lock = process.locks; lock < process.locks + LOCK_ACCOUNTS; lock++)
        hd_account_settle(lock, lock, unknown_holder, final);
    hd_account *common = &process.everybody.account;
    const hd_account *model = common;
    for (uint32_t number = 0; number < hd_thread_count(); number++) {
        hd_thread *thread = hd_thread_at(number);
        hd_activity *activity = thread ? hd_activity_of(thread) : NULL;
        if (!activity)
            continue;
        hd_account *account = &activity->own_team.account;
        hd_account_settle(account, account, unknown_worker, final);
        if (!model->thread && account->thread)
            model = account;
    }
    hd_account_settle(common, model, unknown_worker, final);
}
