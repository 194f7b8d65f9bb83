#include "host/run/signal_witness.h"

#include "core/os/task.h"
#include "host/run/system.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

/* Schedulers, and timeout(1), signal one process after another. */
#define PATIENCE_NS 20000000

static void answer_questions(int socket, G_GNUC_UNUSED void *context)
{
    hd_os_name_thread("signal-witness");
    dup2(socket, STDIN_FILENO);
    hd_close_from(STDOUT_FILENO);
    for (int signal; read(STDIN_FILENO, &signal, sizeof signal) == sizeof signal;) {
        sigset_t asked = hd_signal_set(signal);
        bool saw = hd_await_signal(&asked, PATIENCE_NS, NULL) == signal;
        send(STDIN_FILENO, &saw, sizeof saw, MSG_NOSIGNAL);
    }
}

hd_forked hd_witness_start(void)
{
    return hd_subprocess_fork(answer_questions, NULL);
}

bool hd_witness_saw(hd_forked witness, int signal)
{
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
