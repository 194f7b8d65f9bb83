#include "host/attach/read/refusal.h"

#include "host/attach/read/process.h"

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SECCOMP_FILTERED 2

static char *explain_end(pid_t pid)
{
    char state = hd_process_state(pid);
    if (state == 'Z')
        return g_strdup("it has ended, and is a zombie with no stack.\n"
                        "Its parent has yet to collect its status; look at the parent.");
    return state && state != 'X' ? NULL : g_strdup("it has ended.");
}

static char *explain_owner(pid_t pid)
{
    uid_t owner = (uid_t)hd_process_number(pid, "Uid");
    if (owner != geteuid()) {
        const struct passwd *user = getpwuid(owner);
        g_autofree char *name = user ? g_strdup(user->pw_name) : g_strdup_printf("id %u", owner);
        return g_strdup_printf("it belongs to another user, %s.\n"
                               "Run heddle as that user, or as root with CAP_SYS_PTRACE.",
                               name);
    }
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", pid);
    struct stat status;
    if (stat(path, &status) != 0 || status.st_uid == owner)
        return NULL;
    return g_strdup("it is not dumpable: it is setuid, or it turned PR_SET_DUMPABLE off.\n"
                    "Run heddle as root.");
}

static char *explain_yama(void)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &text, NULL, NULL) ||
        text[0] == '0')
        return NULL;
    return g_strdup_printf("the kernel forbids attaching: kernel.yama.ptrace_scope is %c.\n"
                           "Ask for it to be 0, or start the job with `heddle run --hang-after`.",
                           text[0]);
}

char *hd_explain_unreadable(pid_t pid, int code)
{
    char *cause = explain_end(pid);
    if (cause)
        return cause;
    if (hd_process_number(pid, "VmSize") < 0)
        return g_strdup("it has no memory of its own: it is ending, or is a thread of the kernel.");
    if (code != EACCES && code != EPERM)
        return g_strdup_printf("its memory cannot be opened: %s.", g_strerror(code));
    if ((cause = explain_owner(pid)) || (cause = explain_yama()))
        return cause;
    return g_strdup("it has privileges that heddle lacks, or a security module shields it.\n"
                    "Run heddle with the same groups and capabilities, or as root.");
}

char *hd_explain_unstoppable(pid_t thread, int code)
{
    char *cause = explain_end(thread);
    if (cause)
        return cause;
    pid_t tracer = (pid_t)hd_process_number(thread, "TracerPid");
    if (tracer > 0) {
        g_autofree char *program = hd_process_program(tracer);
        return g_strdup_printf("it is already traced, by %s (process %d).\nDetach that first.",
                               program, tracer);
    }
    if (code == ETIMEDOUT)
        return g_strdup("a thread did not stop when asked: it is busy in the kernel, or gets no "
                        "processor time.\nTry again.");
    /* Its memory was opened, which takes the same rights as ptrace; so the call itself is barred.
     */
    if (hd_process_number(getpid(), "Seccomp") == SECCOMP_FILTERED)
        return g_strdup("a seccomp filter denies ptrace, so only waiting threads can be read.\n"
                        "Allow ptrace in the container (Docker: --cap-add SYS_PTRACE).");
    return g_strdup_printf("ptrace fails (%s), so only waiting threads can be read.",
                           g_strerror(code));
}
