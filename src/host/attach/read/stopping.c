/* Stopping threads with ptrace. A thread of its own does it, because the kernel releases whatever
 * a thread still traces when it ends: that is the only way to let go of one that never stops. */
#include "host/attach/read/capture.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A thread stops only once it gets a processor, so several are asked at a time; but only a few,
 * since those that stop together wait for each other's copies. */
#define MAX_ASKED 8
#define PATIENCE_SECONDS 2
#define SHORTEST_SLICE_NS 100000

/* AddressSanitizer misreports the locals of frames that a cancellation unwinds. */
#define NOT_IN_CANCELLED_FRAME __attribute__((noinline))

typedef struct {
    GPtrArray *captures;
    guint next;
    GPtrArray *asked;
    atomic_uint progress;
    siginfo_t stop;
} tracer;

static void ask_more(tracer *self)
{
    while (self->asked->len < MAX_ASKED && self->next < self->captures->len) {
        hd_capture *capture = g_ptr_array_index(self->captures, self->next++);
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

NOT_IN_CANCELLED_FRAME static void copy_and_release(hd_capture *capture, int stop_status)
{
    gint64 start = g_get_monotonic_time();
    int signal = stop_status & 0xff;
    bool is_signal = stop_status >> 8 == 0;
    hd_stop_cause cause = is_signal           ? HD_STOP_SIGNAL
                          : signal == SIGTRAP ? HD_STOP_ASKED
                                              : HD_STOP_JOB_CONTROL;
    hd_thread_registers registers = capture->registers;
    if (hd_registers_of_stopped(capture->thread, cause, &registers)) {
        capture->registers = registers;
        hd_capture_stack(capture);
    } else {
        capture->refusal = ENOEXEC;
    }
    ptrace(PTRACE_DETACH, capture->thread, NULL, (void *)(intptr_t)(is_signal ? signal : 0));
    capture->stopped_ns = (g_get_monotonic_time() - start) * 1000;
}

static void give_up_asked(tracer *self, int refusal)
{
    for (guint i = 0; i < self->asked->len; i++)
        ((hd_capture *)g_ptr_array_index(self->asked, i))->refusal = refusal;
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
            copy_and_release(g_ptr_array_steal_index_fast(self->asked, i), self->stop.si_status);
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
    tracer self = {.captures = captures, .asked = asked};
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
