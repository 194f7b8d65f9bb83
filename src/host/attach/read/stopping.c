/* Stopping threads with ptrace. A thread of its own does it, because the kernel releases whatever
 * a thread still traces when it ends: that is the only way to let go of one that never stops. */
#include "host/attach/read/capture.h"

#include "core/os/ticker.h"
#include "host/attach/read/process.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A thread stops only once it gets a processor, so several are asked at a time; but only a few,
 * since those that stop together wait for each other's copies. */
#define MAX_ASKED 8
#define PENDING_SIGNALS_SEEN 32
#define PATIENCE_SECONDS 2
#define SHORTEST_SLICE_NS 100000

/* AddressSanitizer misreports the locals of frames that a cancellation unwinds. */
#define NOT_IN_CANCELLED_FRAME __attribute__((noinline))

typedef struct {
    GPtrArray *captures;
    guint next;
    GPtrArray *asked;
    GPtrArray *copied; /* those of `asked` that only have a tick left to drop */
    atomic_uint progress;
    siginfo_t stop;
} tracer;

static void ask_more(tracer *self)
{
    while (self->asked->len < MAX_ASKED && self->next < self->captures->len) {
        hd_capture *capture = g_ptr_array_index(self->captures, self->next++);
        capture->asked_us = g_get_monotonic_time();
        /* Unlike an attach, these send no signal that could outlive heddle. */
        if (ptrace(PTRACE_SEIZE, capture->thread, NULL, NULL) == 0 &&
            ptrace(PTRACE_INTERRUPT, capture->thread, NULL, NULL) == 0)
            g_ptr_array_add(self->asked, capture);
        else
            capture->refusal = errno;
        /* Serve a stop that has come before asking for another. */
        self->stop.si_pid = 0;
        if (waitid(P_ALL, 0, &self->stop, WSTOPPED | WNOWAIT | WNOHANG | __WALL | __WNOTHREAD) ==
                0 &&
            self->stop.si_pid != 0)
            return;
    }
}

static bool is_blocked(pid_t thread, int signal)
{
    g_autofree char *status = hd_process_file(thread, "status");
    const char *line = status ? strstr(status, "\nSigBlk:") : NULL;
    return !line || g_ascii_strtoull(line + strlen("\nSigBlk:"), NULL, 16) >> (signal - 1) & 1;
}

/* The CPU timer of a sampled thread signals as a system call returns. If the stop made the call
 * return, the kernel would start it again, but gives it EINTR once a handler has to run. So such a
 * tick is dropped, which only leaves its time to the next one. */
NOT_IN_CANCELLED_FRAME static bool has_tick_pending(pid_t thread)
{
    siginfo_t pending[PENDING_SIGNALS_SEEN] = {0};
    struct {
        uint64_t offset;
        uint32_t flags;
        int32_t count;
    } wanted = {.count = PENDING_SIGNALS_SEEN};
    for (long i = ptrace(PTRACE_PEEKSIGINFO, thread, &wanted, pending); i-- > 0;) {
        if (hd_tick_source_of(&pending[i]) == HD_TICK_COARSE &&
            !is_blocked(thread, pending[i].si_signo))
            return true;
    }
    return false;
}

NOT_IN_CANCELLED_FRAME static bool is_stopped_by_tick(pid_t thread)
{
    siginfo_t cause = {0};
    return ptrace(PTRACE_GETSIGINFO, thread, NULL, &cause) == 0 &&
           hd_tick_source_of(&cause) == HD_TICK_COARSE;
}

NOT_IN_CANCELLED_FRAME static void copy(hd_capture *capture, hd_stop_cause cause)
{
    hd_thread_registers registers = capture->registers;
    if (hd_registers_of_stopped(capture->thread, cause, &registers)) {
        capture->registers = registers;
        hd_capture_stack(capture);
    } else {
        capture->refusal = ENOEXEC;
    }
}

/* Returns false if the thread is to stop once more, as it takes its tick. */
static bool copy_and_release(tracer *self, hd_capture *capture, int stop_status)
{
    gint64 start = g_get_monotonic_time();
    int signal = stop_status & 0xff;
    hd_stop_cause cause = stop_status >> 8 == 0 ? HD_STOP_SIGNAL
                          : signal == SIGTRAP   ? HD_STOP_ASKED
                                                : HD_STOP_JOB_CONTROL;
    bool is_first = !g_ptr_array_remove_fast(self->copied, capture);
    if (is_first) {
        capture->seen_us = start;
        copy(capture, cause);
    }
    bool stops_again = is_first && cause == HD_STOP_ASKED && has_tick_pending(capture->thread) &&
                       ptrace(PTRACE_CONT, capture->thread, NULL, NULL) == 0;
    if (stops_again) {
        g_ptr_array_add(self->copied, capture);
    } else {
        bool delivers = cause == HD_STOP_SIGNAL && !is_stopped_by_tick(capture->thread);
        ptrace(PTRACE_DETACH, capture->thread, NULL, (void *)(intptr_t)(delivers ? signal : 0));
    }
    capture->stopped_ns =
        (is_first ? 0 : capture->stopped_ns) + (g_get_monotonic_time() - start) * 1000;
    return !stops_again;
}

static void give_up_asked(tracer *self, int refusal)
{
    for (guint i = 0; i < self->asked->len; i++) {
        hd_capture *capture = g_ptr_array_index(self->asked, i);
        if (!g_ptr_array_remove_fast(self->copied, capture))
            capture->refusal = refusal;
    }
    g_ptr_array_set_size(self->asked, 0);
}

/* Stops are only peeked at, so that a signal in one is still delivered if heddle dies. Ends are not
 * waited for, so that their status stays for the parent. */
static void serve_next_stop(tracer *self)
{
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    int result = waitid(P_ALL, 0, &self->stop, WSTOPPED | WNOWAIT | __WALL | __WNOTHREAD);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    if (result != 0) {
        give_up_asked(self, ESRCH);
        return;
    }
    for (guint i = 0; i < self->asked->len; i++) {
        if (((hd_capture *)g_ptr_array_index(self->asked, i))->thread == self->stop.si_pid) {
            if (copy_and_release(self, g_ptr_array_index(self->asked, i), self->stop.si_status))
                g_ptr_array_remove_index_fast(self->asked, i);
            return;
        }
    }
    /* A thread that called exec has taken its process's id. */
    ptrace(PTRACE_DETACH, self->stop.si_pid, NULL, NULL);
}

/* Keeps busy ranks from delaying the release of a stopped one. Without the right to real-time
 * priority, a short time slice has much the same effect from Linux 6.12 on. */
NOT_IN_CANCELLED_FRAME static void ask_for_prompt_wakeups(void)
{
    if (pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){1}) == 0)
        return;
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice_ns, deadline, period;
    } attributes = {sizeof attributes, SCHED_OTHER, .nice = getpriority(PRIO_PROCESS, 0),
                    .slice_ns = SHORTEST_SLICE_NS};
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static void *trace(void *data)
{
    tracer *self = data;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    ask_for_prompt_wakeups();
    for (ask_more(self); self->asked->len > 0; ask_more(self)) {
        serve_next_stop(self);
        self->progress++;
    }
    return NULL;
}

static void join_or_cancel(pthread_t thread, tracer *self)
{
    for (unsigned seen = self->progress;; seen = self->progress) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec += PATIENCE_SECONDS;
        if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
            return;
        if (self->progress == seen)
            break;
    }
    pthread_cancel(thread);
    pthread_join(thread, NULL);
    give_up_asked(self, ETIMEDOUT);
}

void hd_capture_by_stopping(GPtrArray *captures)
{
    g_autoptr(GPtrArray) asked = g_ptr_array_new();
    g_autoptr(GPtrArray) copied = g_ptr_array_new();
    tracer self = {.captures = captures, .asked = asked, .copied = copied};
    /* Ctrl-Z must wait until no thread is held. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    while (self.next < captures->len) {
        pthread_t thread;
        int code = pthread_create(&thread, NULL, trace, &self);
        if (code == 0)
            join_or_cancel(thread, &self);
        else
            ((hd_capture *)g_ptr_array_index(captures, self.next++))->refusal = code;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
