#include "host/run/signal_witness.h"

#include "core/job/launcher.h"
#include "core/os/task.h"
#include "host/run/system.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Schedulers, and timeout(1), signal one process after another. */
#define PATIENCE_NS 20000000
/* The job that has ended the witness gets this long to take its place. */
#define ABSENCE_US G_USEC_PER_SEC

static void answer_questions(int socket, G_GNUC_UNUSED void *context)
{
    hd_os_name_thread(HD_WITNESS_NAME);
    dup2(socket, STDIN_FILENO);
    hd_close_from(STDOUT_FILENO);
    for (int signal; read(STDIN_FILENO, &signal, sizeof signal) == sizeof signal;) {
        sigset_t asked = hd_signal_set(signal);
        bool saw = hd_await_signal(&asked, PATIENCE_NS, NULL) == signal;
        send(STDIN_FILENO, &saw, sizeof saw, MSG_NOSIGNAL);
    }
}

void hd_witness_keep(hd_witness *witness)
{
    hd_forked *process = &witness->process;
    if (process->pid > 0 && waitpid(process->pid, NULL, WNOHANG) == process->pid) {
        close(process->channel);
        *process = (hd_forked){-1, -1};
        witness->due_us = g_get_monotonic_time() + ABSENCE_US;
    }
    if (process->pid > 0 || g_get_monotonic_time() < witness->due_us)
        return;
    *process = hd_subprocess_fork(answer_questions, NULL);
    witness->due_us = g_get_monotonic_time() + ABSENCE_US;
}

static bool comes_from_keyboard(const siginfo_t *info)
{
    int signal = info->si_signo;
    return info->si_code != SI_USER && info->si_pid == 0 &&
           (signal == SIGINT || signal == SIGQUIT || signal == SIGTSTP);
}

bool hd_witness_saw(hd_forked witness, const siginfo_t *info)
{
    if (witness.pid <= 0)
        return comes_from_keyboard(info);
    int signal = info->si_signo;
    bool saw = false;
    if (send(witness.channel, &signal, sizeof signal, MSG_NOSIGNAL) < 0 ||
        read(witness.channel, &saw, sizeof saw) <= 0 || !saw)
        return false;
    if (hd_signal_queues(signal))
        return true;
    /* If heddle was sent it both by name and with the group, the job's one copy stands for both. */
    sigset_t same = hd_signal_set(signal);
    hd_await_signal(&same, 0, NULL);
    return true;
}
