#include "host/run/run_child.h"

#include "host/run/signal_witness.h"
#include "host/run/system.h"
#include "host/util/exit_status.h"
#include "host/util/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* The job, and the signal settings that heddle itself inherited. */
typedef struct {
    hd_launch *launch;
    sigset_t mask;
    struct sigaction on_child;
} job_start;

static void become_job(int report, void *context)
{
    const job_start *start = context;
    sigaction(SIGCHLD, &start->on_child, NULL);
    sigprocmask(SIG_SETMASK, &start->mask, NULL);
    hd_exec(start->launch->command, start->launch->environment);
    int cause = errno;
    _exit(write(report, &cause, sizeof cause) < 0);
}

/* Returns 0, or the error number of the fork or the exec. hd_subprocess_start would not do: GLib
 * closes descriptors, and resets signals that the job must find ignored, as under nohup. */
static int spawn(job_start *start)
{
    hd_forked job = hd_subprocess_fork(become_job, start);
    start->launch->child = job.pid;
    if (job.pid < 0)
        return errno;
    int cause = 0;
    if (read(job.channel, &cause, sizeof cause) > 0)
        hd_subprocess_wait(job.pid);
    close(job.channel);
    return cause;
}

/* So that the other end of a pipe sees the job close it. */
static void release_pipes(void)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int stream = STDIN_FILENO; nothing > STDERR_FILENO && stream <= STDOUT_FILENO; stream++) {
        if (!isatty(stream) && fcntl(stream, F_GETFD) == 0)
            dup2(nothing, stream);
    }
    close(nothing);
}

/* A shell sees only heddle, so heddle stops when a signal that it was sent has stopped the child.
 * It runs on when the child alone is stopped, since nobody would wake it again. */
typedef struct {
    int asked; /* the signal to stop, until SIGCONT comes */
    bool was_passed_on, child_is_stopped;
} suspension;

static bool is_stop_signal(int signal)
{
    return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

static void stop_with_child(suspension *stop)
{
    sigset_t pending, asked = hd_signal_set(stop->asked);
    sigpending(&pending);
    if (sigismember(&pending, SIGCONT))
        return;
    raise(stop->asked);
    sigprocmask(SIG_UNBLOCK, &asked, NULL);
    sigprocmask(SIG_BLOCK, &asked, NULL);
    stop->asked = 0;
}

static void relay(pid_t child, const siginfo_t *info, hd_forked witness, suspension *stop)
{
    int signal = info->si_signo;
    /* One of heddle's own writes has failed. */
    if ((signal == SIGPIPE || signal == SIGXFSZ) && info->si_pid == getpid())
        return;
    /* A signal with a value cannot be sent to a group. */
    bool passes = info->si_code == SI_QUEUE || !hd_witness_saw(witness, info);
    if (is_stop_signal(signal)) {
        stop->asked = signal;
        stop->was_passed_on |= passes;
    } else if (signal == SIGCONT) {
        /* The stop that heddle passed on may have come after the group's SIGCONT. */
        passes |= stop->was_passed_on;
        *stop = (suspension){0};
    }
    if (passes)
        hd_pass_signal(child, info);
}

/* Returns the child's wait status. */
static int wait_for_child(hd_launch *launch, const sigset_t *awaited, hd_witness *witness)
{
    suspension stop = {0};
    for (;;) {
        int status = 0;
        if (waitpid(launch->child, &status, WNOHANG | WUNTRACED | WCONTINUED) != 0) {
            if (WIFEXITED(status) || WIFSIGNALED(status))
                return status;
            stop.child_is_stopped = WIFSTOPPED(status);
        }
        if (stop.asked && stop.child_is_stopped)
            stop_with_child(&stop);
        siginfo_t info;
        int signal = hd_await_signal(awaited, HD_WATCH_INTERVAL_MS * 1000000L, &info);
        if (signal > 0 && signal != SIGCHLD)
            relay(launch->child, &info, witness->process, &stop);
        else
            hd_witness_keep(witness);
        for (const hd_run_hooks *const *hooks = hd_all_run_hooks; signal < 0 && *hooks; hooks++) {
            if ((*hooks)->watch)
                (*hooks)->watch(launch);
        }
    }
}

static bool fail_to_start(hd_launch *launch, int cause, GError **error)
{
    launch->status = launch->child <= 0 ? HD_STATUS_NOT_STARTED
                     : cause == ENOENT  ? HD_STATUS_NOT_FOUND
                                        : HD_STATUS_NOT_EXECUTABLE;
    return hd_fail(error, "cannot run %s: %s.\n%s", launch->command[0], g_strerror(cause),
                   cause == ENOENT ? "The interpreter or loader that it names is missing."
                                   : "See whether it runs without heddle.");
}

/* The other signals stay blocked: a scheduler that repeats its SIGTERM must not cut the merge
 * short. */
static void obey_the_terminal(void)
{
    static const int keys[] = {SIGINT, SIGTSTP, SIGTTIN, SIGTTOU};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        sigset_t key = hd_signal_set(keys[i]);
        hd_await_signal(&key, 0, NULL); /* It was meant for the job. */
        sigprocmask(SIG_UNBLOCK, &key, NULL);
    }
}

bool hd_child_run(hd_launch *launch, GError **error)
{
    sigset_t awaited;
    sigfillset(&awaited);
    sigdelset(&awaited, SIGKILL);
    sigdelset(&awaited, SIGSTOP);
    job_start start = {.launch = launch};
    sigprocmask(SIG_BLOCK, &awaited, &start.mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &start.on_child);

    hd_witness witness = {0};
    hd_witness_keep(&witness);
    int cause = spawn(&start);
    if (cause) {
        hd_forked_end(witness.process);
        return fail_to_start(launch, cause, error);
    }
    /* From here on, nothing that happens to heddle's own output may change the exit status. */
    signal(SIGPIPE, SIG_IGN);
    release_pipes();
    for (const hd_run_hooks *const *hooks = hd_all_run_hooks; *hooks; hooks++) {
        if ((*hooks)->started)
            (*hooks)->started(launch);
    }
    int status = wait_for_child(launch, &awaited, &witness);
    hd_forked_end(witness.process);
    launch->fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (launch->status < 0)
        launch->status = launch->fatal_signal ? 128 + launch->fatal_signal : WEXITSTATUS(status);
    obey_the_terminal();
    return true;
}

int hd_child_status(const hd_launch *launch)
{
    return launch->fatal_signal && launch->status == 128 + launch->fatal_signal
               ? HD_STATUS_SIGNALLED + launch->fatal_signal
               : launch->status;
}
