/* One thread reports at a time, so its buffers are static: the handler's stack may be small. */
#include <heddle/crash.h>

#include "core/base/attributes.h"
#include "core/os/clock.h"
#include "core/os/crash_handler.h"
#include "core/os/signal_facts.h"
#include "core/os/task.h"
#include "core/os/tracer.h"
#include "lib/lines/lines.h"
#include "lib/loaded.h"
#include "lib/platform.h"
#include "lib/print.h"

#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define FRAMES_MAX 100
#define DEBUGGER_WORDS_MAX 30
#define POLL_NS (50 * HD_MILLISECOND)

extern char **environ;

static struct {
    int signal;
    const char *words;
    struct sigaction previous;
} faults[] = {{.signal = SIGSEGV, .words = "a bad memory access (SIGSEGV)"},
              {.signal = SIGBUS, .words = "a bus error (SIGBUS)"},
              {.signal = SIGFPE, .words = "an arithmetic error (SIGFPE)"},
              {.signal = SIGILL, .words = "an illegal instruction (SIGILL)"},
              {.signal = SIGABRT, .words = "an abort (SIGABRT)"}};

static _Atomic heddle_crash_action chosen_action;
static const char *const *_Atomic chosen_debugger;
static _Atomic int reporting_process;
static char line_text[HD_LINE_MAX];

static hd_string_builder line_about_process(void)
{
    char host[64];
    hd_os_host_name(host, sizeof host);
    hd_string_builder line = hd_string_builder_start(line_text, sizeof line_text);
    hd_append_format(&line, "heddle: process %d on ", hd_os_pid());
    hd_append_harmless(&line, host);
    return line;
}

static void print_cause(const siginfo_t *info, const void *context)
{
    hd_string_builder line = line_about_process();
    hd_append(&line, " met ");
    for (size_t i = 0; i < HD_COUNT(faults); i++)
        hd_append(&line, faults[i].signal == info->si_signo ? faults[i].words : "");
    hd_signal_facts facts = hd_signal_facts_of(info, context);
    if (facts.signal == HD_SIGSEGV &&
        (facts.code == HD_SEGV_MAPERR || facts.code == HD_SEGV_ACCERR))
        hd_append_format(&line, " at 0x%" PRIxPTR, facts.address);
    hd_print_line(STDERR_FILENO, &line);
}

/* Returns the wait status, or -1. Unlike fork, posix_spawn takes none of malloc's locks. */
static int run(const char **words)
{
    /* The program must not reap the child, nor Ctrl-C at a debugger's prompt end the program. */
    struct sigaction on_child, on_interrupt;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);
    pid_t child;
    int status = -1;
    if (posix_spawnp(&child, words[0], NULL, NULL, (char **)words, environ) == 0) {
        sigaction(SIGINT, &(struct sigaction){.sa_handler = SIG_IGN}, &on_interrupt);
        while (waitpid(child, &status, 0) < 0 && errno == EINTR)
            continue;
        sigaction(SIGINT, &on_interrupt, NULL);
    }
    sigaction(SIGCHLD, &on_child, NULL);
    return status;
}

static bool print_lines(const uintptr_t *addresses, size_t count)
{
    static char program[PATH_MAX], build_ids[FRAMES_MAX][HD_BUILD_ID_TEXT_SIZE],
        offsets[FRAMES_MAX][20];
    static const char *words[3 * FRAMES_MAX + 2] = {program};
    if (!hd_loaded_private_file(HD_LINES_PROGRAM, program, sizeof program))
        return false;
    const char **word = words + 1;
    for (size_t i = 0; i < count; i++) {
        const hd_module *module = hd_loaded_at(addresses[i]).module;
        if (module)
            hd_loaded_build_id(module, build_ids[i]);
        hd_format_into(offsets[i], sizeof offsets[i], "%" PRIxPTR,
                       addresses[i] - (module ? module->bias : 0));
        *word++ = module ? module->path : "";
        *word++ = build_ids[i];
        *word++ = offsets[i];
    }
    *word = NULL;
    return run(words) == 0;
}

static void print_stack(const void *context)
{
    static uintptr_t addresses[FRAMES_MAX + 1];
    size_t found = heddle_backtrace_from(context, addresses, HD_COUNT(addresses));
    size_t count = HD_MIN(found, FRAMES_MAX);
    if (!print_lines(addresses, count))
        heddle_backtrace_print(STDERR_FILENO, addresses, count);
    if (found > count)
        hd_print_notice(STDERR_FILENO, "the stack is deeper; these are its innermost frames.");
}

static void freeze(void)
{
    hd_string_builder line = line_about_process();
    hd_append_format(&line, " is frozen. Attach with `%s -p %d`, or kill it.",
                     hd_platform_debugger[0], hd_os_pid());
    hd_print_line(STDERR_FILENO, &line);
    while (!hd_os_has_tracer())
        hd_os_sleep(POLL_NS);
}

static void debug(void)
{
    static const char *words[DEBUGGER_WORDS_MAX + 2];
    const char *const *command = chosen_debugger;
    if (!command)
        command = isatty(STDIN_FILENO) ? hd_platform_debugger : hd_platform_batch_debugger;
    size_t count = 0;
    for (; command[count]; count++)
        words[count] = command[count];
    static char pid[24];
    hd_format_into(pid, sizeof pid, "%d", hd_os_pid());
    words[count] = pid;
    words[count + 1] = NULL;
    if (run(words) != -1)
        return;
    hd_string_builder line = hd_string_builder_start(line_text, sizeof line_text);
    hd_append(&line, "heddle: cannot start the debugger ");
    hd_append_harmless(&line, words[0]);
    hd_append(&line, ". Install it, or put it on the PATH.");
    hd_print_line(STDERR_FILENO, &line);
}

static void report(const siginfo_t *info, const void *context)
{
    print_cause(info, context);
    print_stack(context);
    if (chosen_action == HEDDLE_CRASH_PRINT || hd_os_has_tracer())
        return;
    hd_os_admit_tracers(true);
    if (chosen_action == HEDDLE_CRASH_FREEZE)
        freeze();
    else
        debug();
}

static void handle(__attribute__((unused)) int signal, siginfo_t *info, void *context)
{
    static atomic_bool handed_on;
    int saved_errno = errno, pid = hd_os_pid();
    if (atomic_exchange(&reporting_process, pid) != pid) {
        handed_on = false;
        /* A reader that has left, as in `2>&1 | head`, must not change how the process ends. */
        struct sigaction on_pipe;
        sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, &on_pipe);
        report(info, context);
        sigaction(SIGPIPE, &on_pipe, NULL);
        for (size_t i = 0; i < HD_COUNT(faults); i++)
            sigaction(faults[i].signal, &faults[i].previous, NULL);
        handed_on = true;
    } else {
        /* The first failure gets time to end the process. */
        while (!handed_on)
            hd_os_sleep(POLL_NS);
        hd_os_sleep(HD_SECOND);
    }
    hd_crash_handler_pass_on(info, context);
    errno = saved_errno;
}

static bool is_usable(heddle_crash_action action, const char *const *debugger)
{
    size_t words = 0;
    while (debugger && debugger[words])
        words++;
    return (unsigned)action <= HEDDLE_CRASH_DEBUG &&
           (!debugger || (words > 0 && words <= DEBUGGER_WORDS_MAX));
}

HD_EXPORT int heddle_crash_install(heddle_crash_action action, const char *const *debugger)
{
    if (!is_usable(action, debugger))
        return EINVAL;
    int error = hd_loaded_start() ? heddle_crash_prepare_thread() : ENOMEM;
    if (error)
        return error;
    chosen_action = action;
    chosen_debugger = debugger;
    reporting_process = 0;

    /* With all of them blocked, a fault inside the handler ends the process. */
    sigset_t blocked;
    sigemptyset(&blocked);
    for (size_t i = 0; i < HD_COUNT(faults); i++)
        sigaddset(&blocked, faults[i].signal);
    for (size_t i = 0; i < HD_COUNT(faults); i++) {
        if (hd_crash_handler_install(sigaction, faults[i].signal, handle, &blocked, 0,
                                     &faults[i].previous) != 0)
            return errno;
    }
    return 0;
}
