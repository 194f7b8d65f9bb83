#include "host/attach/sample/sampled_process.h"

#include "core/base/attributes.h"
#include "core/os/clock.h"
#include "host/attach/read/process.h"
#include "host/attach/read/refusal.h"
#include "host/attach/sample/perf_ring.h"
#include "host/attach/sample/placing.h"
#include "host/attach/sample/stolen_time.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define LISTING_INTERVAL_NS (100 * HD_MILLISECOND)
#define LONGEST_REOPENING_INTERVAL_NS (5 * HD_SECOND)
/* A stop makes a sleeper run for less than this. */
#define STOP_NS (100 * HD_MICROSECOND)
#define WRITERS_REST_NS HD_SECOND
/* A thread with this many turns on a processor, each so short, may be working through a pipe. */
#define RESTLESS_SWITCHES 4
#define RESTLESS_TURN_NS (200 * HD_MICROSECOND)
#define NOTABLE_UNSEEN_NS (100 * HD_MILLISECOND)
#define NOTABLE_UNSEEN_SHARE 10

typedef struct {
    pid_t tid;
    int counts; /* its file schedstat */
    hd_stolen_time stolen;
    hd_outside_thread *own;
    hd_thread_walk *walk;
    hd_perf_ring *ring; /* NULL if it is stopped to be sampled */
    uint64_t read_ns, ran_ns, queued_ns, switches;
    int64_t owed_cpu_ns, owed_queue_ns, owed_sleep_ns;
    /* What the last stop is known to have taken, and what more it took unless the thread sleeps. */
    int64_t held_ns, held_longer_ns;
    hd_outside_place running, asleep; /* each has the path HD_NODE_ROOT until there is one */
    uint64_t asleep_at_ran_ns, may_stop_ns;
    bool is_listed, is_to_stop, is_asleep, is_restless;
} sampled_thread;

struct hd_sampled_process {
    pid_t pid;
    hd_outside_segment *segment;
    hd_symbols *symbols;
    hd_thread_walks *walks;
    hd_placer *placer;
    GPtrArray *threads; /* sampled_thread */
    uint64_t period_ns, now_ns, listed_ns, looks;
    uint64_t first_cpu_ns,
        seen_cpu_ns; /* the process's at the start, and its known threads' since */
    bool wants_reopening, has_brief_threads;
    uint64_t reopened_ns, reopening_interval_ns;
};

static void free_thread(void *data)
{
    sampled_thread *thread = data;
    hd_perf_ring_close(thread->ring);
    hd_stolen_time_close(&thread->stolen);
    close(thread->counts);
    g_free(thread);
}

static void use_target(hd_sampled_process *self, hd_target *target)
{
    hd_placer_free(self->placer);
    hd_thread_walks_free(self->walks);
    self->walks = hd_thread_walks_new(target);
    self->placer = hd_placer_new(self->segment, self->symbols, target);
    if (self->walks->python_problem)
        hd_outside_notice(self->segment, self->walks->python_problem);
    for (guint i = 0; i < self->threads->len; i++) {
        sampled_thread *thread = self->threads->pdata[i];
        thread->walk = hd_thread_walks_add(self->walks, thread->tid);
    }
}

hd_sampled_process *hd_sampled_process_new(hd_target *target, const hd_segment_header *identity,
                                           hd_symbols *symbols, uint64_t period_ns)
{
    hd_outside_segment *segment = hd_outside_segment_new(identity);
    if (!segment) {
        hd_target_free(target);
        return NULL;
    }
    hd_sampled_process *self = g_new(hd_sampled_process, 1);
    *self = (hd_sampled_process){.pid = identity->pid,
                                 .segment = segment,
                                 .symbols = symbols,
                                 .threads = g_ptr_array_new_with_free_func(free_thread),
                                 .period_ns = period_ns,
                                 .reopening_interval_ns = LISTING_INTERVAL_NS};
    use_target(self, target);
    hd_outside_notice(
        segment,
        "this job was sampled from outside. So it has no exact counts of MPI calls or I/O, no "
        "memory or placement, and no blame for waits. All time in a threading runtime counts as "
        "waiting.\nTo have those, start it with `heddle run`.");
    return self;
}

void hd_sampled_process_free(hd_sampled_process *self)
{
    if (!self)
        return;
    g_ptr_array_unref(self->threads);
    hd_placer_free(self->placer);
    hd_thread_walks_free(self->walks);
    hd_outside_segment_free(self->segment);
    g_free(self);
}

/* False once the thread has ended. */
static bool read_counts(hd_sampled_process *self, sampled_thread *thread)
{
    char text[96], *rest;
    ssize_t length = pread(thread->counts, text, sizeof text - 1, 0);
    if (length <= 0)
        return false;
    text[length] = '\0';
    uint64_t ran_ns = g_ascii_strtoull(text, &rest, 10),
             queued_ns = g_ascii_strtoull(rest, &rest, 10),
             switches = g_ascii_strtoull(rest, NULL, 10);
    int64_t ran = (int64_t)(ran_ns - thread->ran_ns),
            queued = (int64_t)(queued_ns - thread->queued_ns);
    self->seen_cpu_ns += thread->own ? (uint64_t)ran : 0;
    uint64_t turns = switches - thread->switches;
    thread->is_restless = !thread->running.path ||
                          (turns >= RESTLESS_SWITCHES && turns * RESTLESS_TURN_NS > (uint64_t)ran);
    thread->switches = switches;
    thread->owed_cpu_ns += ran;
    thread->owed_queue_ns += queued;
    thread->owed_sleep_ns += (int64_t)(self->now_ns - thread->read_ns) - ran - queued;
    thread->read_ns = self->now_ns;
    thread->ran_ns = ran_ns;
    thread->queued_ns = queued_ns;
    return true;
}

/* Ticks go on through brief thefts, and have then claimed that time as the processor's. */
static void count_theft_as_queueing(sampled_thread *thread)
{
    int64_t stolen_ns = (int64_t)hd_stolen_time_take(&thread->stolen, thread->ran_ns);
    int64_t ticked_ns = CLAMP(-thread->owed_cpu_ns - HD_COUNTING_LAG_NS, 0, stolen_ns);
    thread->owed_sleep_ns -= stolen_ns;
    thread->owed_cpu_ns += ticked_ns;
    thread->owed_queue_ns += stolen_ns - ticked_ns;
}

/* False once the thread has ended. */
static bool update_debts(hd_sampled_process *self, sampled_thread *thread)
{
    const sampled_thread before = *thread;
    if (!thread->ring || thread->is_asleep || thread->owed_sleep_ns > HD_COUNTING_LAG_NS / 2)
        hd_stolen_time_read(&thread->stolen);
    if (!read_counts(self, thread))
        return false;
    count_theft_as_queueing(thread);
    /* A processor that idles during a stop can take long to wake, which the kernel calls sleep too.
     * A thread whose only new turn is that after the stop has not woken from anything else. */
    bool was_only_stopped =
        before.held_ns && before.stolen.on_processor_ns && thread->switches - before.switches <= 1;
    int64_t off_ns =
        (int64_t)((thread->read_ns - before.read_ns) - (thread->queued_ns - before.queued_ns) -
                  (thread->stolen.on_processor_ns - before.stolen.on_processor_ns));
    thread->held_longer_ns = was_only_stopped ? MAX(off_ns - before.held_ns, 0) : 0;
    thread->held_ns = 0;
    return true;
}

/* A zombie keeps its files in /proc. */
static bool has_ended(pid_t tid)
{
    char state = hd_process_state(tid);
    return !state || state == 'Z' || state == 'X';
}

static void sample_by_stopping(hd_sampled_process *self, sampled_thread *thread)
{
    g_clear_pointer(&thread->ring, hd_perf_ring_close);
    hd_outside_notice(
        self->segment,
        "threads that run Python, have very deep stacks or are denied perf events "
        "were stopped for each sample. Their time in the kernel counts as computing.");
}

static void add_thread(hd_sampled_process *self, pid_t tid)
{
    if (has_ended(tid))
        return;
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/schedstat", self->pid, tid);
    sampled_thread thread = {
        .tid = tid, .counts = open(path, O_RDONLY | O_CLOEXEC), .is_listed = true};
    if (thread.counts < 0 && hd_process_state(tid))
        hd_outside_notice(self->segment, "some threads are missing, as their schedstat in /proc "
                                         "could not be opened.\nRaise `ulimit -n`.");
    if (!read_counts(self, &thread) ||
        !(thread.own = hd_outside_thread_begin(self->segment, tid, self->now_ns))) {
        close(thread.counts);
        return;
    }
    thread.owed_cpu_ns = thread.owed_queue_ns = thread.owed_sleep_ns = 0;
    thread.stolen = hd_stolen_time_open(tid, thread.ran_ns);
    thread.walk = hd_thread_walks_add(self->walks, tid);
    thread.ring = hd_perf_ring_open(tid, self->period_ns);
    if (!thread.ring)
        sample_by_stopping(self, &thread);
    self->wants_reopening |= self->walks->python && self->listed_ns;
    g_ptr_array_add(self->threads, g_memdup2(&thread, sizeof thread));
}

static void charge(hd_sampled_process *self, sampled_thread *thread, hd_outside_place place,
                   hd_outside_weight weight)
{
    if (weight.time_ns || weight.samples)
        hd_outside_charge(self->segment, thread->own, place, weight, self->now_ns);
}

static hd_outside_place unsampled(hd_sampled_process *self, hd_state state, bool in_kernel)
{
    hd_node_id path =
        hd_outside_child(self->segment, HD_NODE_ROOT, hd_marker_frame(HD_MARKER_UNSAMPLED));
    if (in_kernel)
        path = hd_outside_child(self->segment, path, hd_marker_frame(HD_MARKER_KERNEL));
    return (hd_outside_place){path, path, state};
}

/* Takes up to `most_ns` of the processor time that is owed, with its share of the waits for one. */
static hd_outside_weight claim_running(sampled_thread *thread, int64_t most_ns)
{
    int64_t cpu_ns = CLAMP(thread->owed_cpu_ns, 0, most_ns);
    int64_t queue_ns = cpu_ns < thread->owed_cpu_ns
                           ? (int64_t)((double)thread->owed_queue_ns * (double)cpu_ns /
                                       (double)thread->owed_cpu_ns)
                           : thread->owed_queue_ns;
    thread->owed_cpu_ns -= cpu_ns;
    thread->owed_queue_ns -= queue_ns;
    return (hd_outside_weight){.time_ns = (uint64_t)(cpu_ns + queue_ns),
                               .cpu_ns = (uint64_t)cpu_ns};
}

static void charge_sleep(hd_sampled_process *self, sampled_thread *thread, hd_outside_place place,
                         uint64_t samples)
{
    uint64_t sleep_ns = (uint64_t)MAX(thread->owed_sleep_ns, 0);
    thread->owed_sleep_ns -= (int64_t)sleep_ns;
    if (!(thread->own->record->flags & HD_THREAD_MPI_HELPER))
        charge(self, thread, place, (hd_outside_weight){.time_ns = sleep_ns, .samples = samples});
}

static bool misses_kernel(const sampled_thread *thread)
{
    return thread->ring && !hd_perf_ring_sees_kernel(thread->ring);
}

/* Time that no sample has claimed for long is not that of the code which comes next. */
static void charge_unclaimed(hd_sampled_process *self, sampled_thread *thread, int64_t kept_ns)
{
    if (thread->owed_cpu_ns <= kept_ns)
        return;
    hd_outside_weight weight = claim_running(thread, thread->owed_cpu_ns - kept_ns);
    weight.kernel_ns = misses_kernel(thread) ? weight.cpu_ns : 0;
    charge(self, thread, unsampled(self, HD_STATE_WORK, misses_kernel(thread)), weight);
}

static void settle(hd_sampled_process *self, sampled_thread *thread)
{
    charge_unclaimed(self, thread,
                     thread->running.path ? (int64_t)(2 * self->period_ns + HD_COUNTING_LAG_NS)
                                          : 0);
    charge(self, thread,
           thread->running.path ? thread->running : unsampled(self, HD_STATE_WORK, false),
           claim_running(thread, INT64_MAX));
    if (thread->asleep.path || thread->owed_sleep_ns > HD_COUNTING_LAG_NS)
        charge_sleep(
            self, thread,
            thread->asleep.path ? thread->asleep : unsampled(self, HD_STATE_BLOCKED, false), 0);
}

/* The process's clock also counts the threads that came and went between two listings. */
static void compare_with_process(hd_sampled_process *self)
{
    clockid_t clock;
    struct timespec used;
    if (self->has_brief_threads || clock_getcpuclockid(self->pid, &clock) != 0 ||
        clock_gettime(clock, &used) != 0)
        return;
    uint64_t cpu_ns = (uint64_t)used.tv_sec * HD_SECOND + (uint64_t)used.tv_nsec;
    self->first_cpu_ns = self->first_cpu_ns ? self->first_cpu_ns : cpu_ns;
    cpu_ns -= self->first_cpu_ns;
    uint64_t allowed_ns = MAX(NOTABLE_UNSEEN_NS, cpu_ns / NOTABLE_UNSEEN_SHARE) +
                          (uint64_t)self->threads->len * HD_COUNTING_LAG_NS;
    self->has_brief_threads = cpu_ns > self->seen_cpu_ns + allowed_ns;
    if (self->has_brief_threads)
        hd_outside_notice(self->segment,
                          "a process starts many brief threads, and part of their "
                          "time is missing.\n`heddle run` sees each from its start.");
}

static void list_threads(hd_sampled_process *self)
{
    g_autoptr(GArray) tids = hd_process_threads(self->pid);
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < self->threads->len; i++) {
        sampled_thread *thread = self->threads->pdata[i];
        g_hash_table_insert(known, GINT_TO_POINTER(thread->tid), thread);
        thread->is_listed = false;
    }
    for (guint i = 0; i < tids->len; i++) {
        pid_t tid = g_array_index(tids, pid_t, i);
        sampled_thread *thread = g_hash_table_lookup(known, GINT_TO_POINTER(tid));
        if (thread)
            thread->is_listed = tid != self->pid || !has_ended(tid);
        else
            add_thread(self, tid);
    }
    self->listed_ns = MAX(self->now_ns, 1);
}

static void walk_capture(hd_sampled_process *self, sampled_thread *thread)
{
    hd_thread_walks_unwind(self->walks, thread->walk, thread->tid == self->pid);
    thread->walk->capture.is_stale = false;
    /* The process may have loaded a library since it was opened. */
    self->wants_reopening |= !thread->walk->complete;
}

static hd_outside_place place_sample(hd_sampled_process *self, sampled_thread *thread,
                                     bool is_asleep)
{
    hd_thread_record *record = thread->own->record;
    record->flags |= thread->walk->helper ? HD_THREAD_MPI_HELPER : 0;
    if (thread->tid != self->pid && hd_walk_is_a_workers(self->placer, thread->walk))
        record->flags |= HD_THREAD_UNKNOWN_RUNTIME;
    bool counts = !is_asleep || !thread->walk->helper;
    record->samples += counts;
    record->complete += counts && thread->walk->complete;
    return hd_place_walk(self->placer, thread->walk, is_asleep);
}

static void take_ticks(hd_sampled_process *self, sampled_thread *thread)
{
    bool needs_stops = false;
    for (hd_perf_tick tick; hd_perf_ring_take(thread->ring, &thread->walk->capture, &tick);) {
        walk_capture(self, thread);
        needs_stops |= !thread->walk->complete && hd_unwinder_has_left_copy(self->walks->unwinder);
        /* Python's frames lie in the heap, and can be read only while the thread stands still. */
        needs_stops |= thread->walk->has_interpreter;
        if (needs_stops)
            continue;
        thread->own->record->lost += tick.lost;
        thread->running = place_sample(self, thread, false);
        /* The tick itself proves that the thread ran for a period, which the counts may yet lack.
         */
        int64_t ticked_ns = (int64_t)((1 + tick.lost) * self->period_ns);
        int64_t lacking_ns = MAX(ticked_ns - thread->owed_cpu_ns, 0);
        thread->owed_cpu_ns += lacking_ns;
        hd_outside_weight weight = claim_running(thread, ticked_ns);
        thread->owed_cpu_ns -= lacking_ns;
        weight.samples = 1;
        weight.kernel_ns = tick.in_kernel ? weight.cpu_ns : 0;
        charge(self, thread, thread->running, weight);
    }
    charge_unclaimed(self, thread, (int64_t)(4 * self->period_ns + HD_COUNTING_LAG_NS));
    if (needs_stops)
        sample_by_stopping(self, thread);
    /* The interpreter may have started since the process was opened. */
    self->wants_reopening |= needs_stops && thread->walk->has_interpreter;
}

/* The kernel takes these up again after a stop, with what is left of their time limits. */
static bool survives_stop(long call)
{
    return call == SYS_futex || call == SYS_nanosleep || call == SYS_clock_nanosleep ||
           call == SYS_wait4 || call == SYS_waitid || call == SYS_ppoll || call == SYS_pselect6 ||
           call == SYS_restart_syscall;
}

static void note_sleep(hd_sampled_process *self, sampled_thread *thread)
{
    thread->asleep = place_sample(self, thread, true);
    thread->asleep_at_ran_ns = thread->ran_ns + (thread->is_to_stop ? STOP_NS : 0);
    charge_sleep(self, thread, thread->asleep, 1);
}

/* A stop could cut the next such write short, if it finds the thread running inside it. */
static void spare_writer(hd_sampled_process *self, sampled_thread *thread)
{
    if (thread->walk->capture.is_in_long_transfer)
        thread->may_stop_ns = self->now_ns + WRITERS_REST_NS;
}

/* Returns whether the thread is asleep. */
static bool look_at_sleep(hd_sampled_process *self, sampled_thread *thread)
{
    hd_capture *capture = &thread->walk->capture;
    if (hd_process_state(thread->tid) == 'R')
        return false;
    if (thread->asleep.path && thread->ran_ns <= thread->asleep_at_ran_ns) {
        charge_sleep(self, thread, thread->asleep, 0);
        return true;
    }
    capture->waiting = capture->must_not_stop = false;
    hd_capture_waiting(capture);
    if (!capture->waiting)
        return false;
    spare_writer(self, thread);
    hd_thread_walks_unwind(self->walks, thread->walk, thread->tid == self->pid);
    /* Code with frame pointers cannot be walked without all the registers. */
    thread->is_to_stop = !thread->walk->complete && survives_stop(capture->call);
    if (!thread->is_to_stop)
        note_sleep(self, thread);
    return true;
}

static void look_at(hd_sampled_process *self, sampled_thread *thread)
{
    bool has_slept =
        thread->owed_sleep_ns > (int64_t)(thread->is_asleep ? 0 : HD_COUNTING_LAG_NS / 2);
    thread->is_to_stop = false;
    if (thread->ring)
        take_ticks(self, thread);
    thread->is_asleep = (has_slept || !thread->ring) && look_at_sleep(self, thread);
    if (thread->ring || thread->is_asleep)
        return;
    if (thread->held_longer_ns && hd_process_state(thread->tid) == 'R') {
        thread->owed_sleep_ns -= thread->held_longer_ns;
        thread->owed_queue_ns += thread->held_longer_ns;
    }
    if (thread->is_restless && self->now_ns >= thread->may_stop_ns) {
        hd_capture_watch(&thread->walk->capture);
        spare_writer(self, thread);
        if (hd_process_state(thread->tid) != 'R')
            return;
    }
    thread->is_to_stop = self->now_ns >= thread->may_stop_ns;
    if (!thread->is_to_stop)
        charge_unclaimed(self, thread, 0);
}

static void reopen(hd_sampled_process *self)
{
    hd_target *target = hd_target_open(self->pid, NULL);
    if (target &&
        (self->walks->python || target->modules->len != self->walks->target->modules->len))
        use_target(self, target);
    else
        hd_target_free(target);
    self->wants_reopening = false;
    self->reopened_ns = self->now_ns;
    self->reopening_interval_ns =
        MIN(2 * self->reopening_interval_ns, LONGEST_REOPENING_INTERVAL_NS);
}

bool hd_sampled_process_look(hd_sampled_process *self, GPtrArray *to_stop)
{
    hd_segment_header *header = hd_outside_header(self->segment);
    if (!self->listed_ns) {
        header->start_epoch_ns = hd_os_epoch_ns();
        header->start_monotonic_ns = hd_os_now_ns();
    }
    self->now_ns = hd_os_now_ns() - header->start_monotonic_ns;
    self->looks++;
    bool is_due = !self->listed_ns || self->now_ns - self->listed_ns >= LISTING_INTERVAL_NS;
    if (is_due || self->has_brief_threads)
        list_threads(self);
    if (self->wants_reopening && self->now_ns - self->reopened_ns >= self->reopening_interval_ns)
        reopen(self);
    for (guint i = 0; i < self->threads->len;) {
        sampled_thread *thread = self->threads->pdata[i];
        if (!thread->is_listed || !update_debts(self, thread)) {
            settle(self, thread);
            thread->own->record->flags &= ~HD_THREAD_ALIVE;
            g_ptr_array_remove_fast(self->walks->threads, thread->walk);
            g_ptr_array_remove_index(self->threads, i);
            continue;
        }
        look_at(self, thread);
        if (thread->is_to_stop) {
            thread->walk->capture.refusal = 0;
            g_ptr_array_add(to_stop, &thread->walk->capture);
        }
        i++;
    }
    if (is_due)
        compare_with_process(self);
    return self->threads->len > 0;
}

static void note_refusal(hd_sampled_process *self, sampled_thread *thread)
{
    int refusal = thread->walk->capture.refusal;
    if (!refusal || refusal == ESRCH || has_ended(thread->tid))
        return;
    g_autofree char *cause = hd_explain_unstoppable(thread->tid, refusal);
    g_autofree char *notice =
        g_strconcat("a process's running time shows as [not sampled]: ", cause, NULL);
    hd_outside_notice(self->segment, notice);
    thread->may_stop_ns = self->now_ns + HD_SECOND;
}

/* The kernel counts a stop as sleep, but the thread would have run. */
static void count_stop_as_queueing(sampled_thread *thread)
{
    const hd_capture *capture = &thread->walk->capture;
    uint64_t unseen_ns = (uint64_t)(capture->seen_us - capture->asked_us) * HD_MICROSECOND;
    thread->held_ns = (int64_t)(capture->stopped_ns + MIN(unseen_ns, STOP_NS));
    thread->owed_sleep_ns -= thread->held_ns;
    thread->owed_queue_ns += thread->held_ns;
}

/* One sample says little about a long delay of heddle's, so the next ones share that time. */
static int64_t heaviest_stop_ns(const hd_sampled_process *self)
{
    return (int64_t)(2 * MAX(self->period_ns, self->now_ns / self->looks));
}

/* The time between two stops goes half to each. A deep stack delays the next look, and the code
 * after it would otherwise get that time. */
static void charge_stop(hd_sampled_process *self, sampled_thread *thread)
{
    int64_t cpu_ns = CLAMP(thread->owed_cpu_ns, 0, heaviest_stop_ns(self));
    int64_t earlier_ns = thread->running.path ? cpu_ns / 2 : 0;
    if (earlier_ns)
        charge(self, thread, thread->running, claim_running(thread, earlier_ns));
    thread->running = place_sample(self, thread, false);
    hd_outside_weight weight = claim_running(thread, cpu_ns - earlier_ns);
    weight.samples = 1;
    charge(self, thread, thread->running, weight);
}

void hd_sampled_process_finish_look(hd_sampled_process *self)
{
    for (guint i = 0; i < self->threads->len; i++) {
        sampled_thread *thread = self->threads->pdata[i];
        if (!thread->is_to_stop)
            continue;
        bool is_taken = thread->walk->capture.taken;
        if (is_taken)
            walk_capture(self, thread);
        if (thread->is_asleep) {
            note_sleep(self, thread);
        } else if (is_taken) {
            count_stop_as_queueing(thread);
            charge_stop(self, thread);
        } else {
            note_refusal(self, thread);
        }
    }
    /* The counts were read after the look began, and the stops have been charged too. */
    hd_segment_header *header = hd_outside_header(self->segment);
    if (self->threads->len > 0)
        header->alive_ns = hd_os_now_ns() - header->start_monotonic_ns;
}

hd_segment_header *hd_sampled_process_segment(hd_sampled_process *self, bool is_last)
{
    for (guint i = 0; is_last && i < self->threads->len; i++)
        settle(self, self->threads->pdata[i]);
    return hd_outside_header(self->segment);
}
