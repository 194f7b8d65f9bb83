#include "host/util/subprocess.h"

#include "host/util/subprocess_setup.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static void unblock_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void follow_plan(void *data)
{
    const hd_subprocess_plan *plan = data;
    if (plan->own_session)
        setsid();
    if (plan->ends_with_heddle)
        hd_end_with_parent();
    if (plan->fixed_addresses)
        hd_fix_addresses();
    if (plan->unblocked_signals)
        unblock_signals();
    signal(SIGPIPE, SIG_DFL);
}

bool hd_subprocess_start(char **command, const hd_subprocess_plan *plan, hd_subprocess *started,
                         GError **error)
{
    const int *streams = plan->streams;
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES |
                        (streams[0] == HD_STREAM_OWN ? G_SPAWN_CHILD_INHERITS_STDIN : 0) |
                        (streams[1] == HD_STREAM_NULL ? G_SPAWN_STDOUT_TO_DEV_NULL : 0) |
                        (streams[2] == HD_STREAM_NULL ? G_SPAWN_STDERR_TO_DEV_NULL : 0);
    *started = (hd_subprocess){0, {-1, -1, -1}};
    int *pipes[3];
    for (int i = 0; i < 3; i++)
        pipes[i] = streams[i] == HD_STREAM_PIPE ? &started->pipes[i] : NULL;
    return g_spawn_async_with_pipes_and_fds(
        NULL, (const char *const *)command, (const char *const *)plan->environment, flags,
        follow_plan, (void *)plan, MAX(streams[0], -1), MAX(streams[1], -1), MAX(streams[2], -1),
        NULL, NULL, 0, &started->pid, pipes[0], pipes[1], pipes[2], error);
}

bool hd_subprocess_run(char **command, char **out, char **err, int *status, GError **error)
{
    return g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, out, err, status,
                        error);
}

hd_forked hd_subprocess_fork(void (*work)(int channel, void *context), void *context)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return (hd_forked){-1, -1};
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    pid_t pid = fork();
    int cause = errno;
    if (pid <= 0)
        close(ends[0]);
    if (pid == 0) {
        work(ends[1], context);
        _exit(0);
    }
    close(ends[1]);
    errno = cause;
    return (hd_forked){pid, pid > 0 ? ends[0] : -1};
}

hd_forked hd_subprocess_guard(void (*work)(int channel, void *context), void *context)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    hd_forked guardian = hd_subprocess_fork(work, context);
    /* The copy might not run before the group is killed, so heddle moves the copy itself. */
    if (guardian.pid > 0)
        setpgid(guardian.pid, 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return guardian;
}

void hd_forked_end(hd_forked forked)
{
    hd_subprocess_kill(forked.pid);
    close(forked.channel);
}

/* The answer is in shared memory, since a process that the foreign code starts could keep a pipe
 * open for ever. The byte after the data says that `work` has returned. */
bool hd_subprocess_try(void (*work)(void *data), void *data, size_t size, unsigned seconds,
                       int *status)
{
    char *answer = mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
    pid_t pid = answer == MAP_FAILED ? -1 : fork();
    if (pid == 0) {
        signal(SIGALRM, SIG_DFL);
        unblock_signals();
        alarm(seconds);
        work(data);
        memcpy(answer, data, size);
        answer[size] = true;
        _exit(0);
    }
    int ending = pid > 0 ? hd_subprocess_wait(pid) : -1;
    bool has_returned = pid > 0 && answer[size];
    if (has_returned)
        memcpy(data, answer, size);
    if (answer != MAP_FAILED)
        munmap(answer, size + 1);
    if (status)
        *status = ending;
    return has_returned;
}

int hd_subprocess_wait(pid_t pid)
{
    int status = 0;
    while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

int hd_subprocess_kill(pid_t pid)
{
    if (pid > 0)
        kill(pid, SIGKILL);
    return hd_subprocess_wait(pid);
}
