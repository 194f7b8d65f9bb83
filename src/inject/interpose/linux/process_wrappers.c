/* glibc's other ways to fork, exec and exit, which do not go through the wrapped ones. */
#include "inject/interpose/process_wrappers.h"

#include "core/base/attributes.h"
#include "inject/runtime/next.h"

#include <alloca.h>
#include <pty.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

HD_DEFINE_NEXT(forkpty)
HD_DEFINE_NEXT(daemon)
HD_DEFINE_NEXT(execvpe)
HD_DEFINE_NEXT(fexecve)

/* These may first be called where the loader must not be entered: in a handler, or after vfork. */
__attribute__((constructor)) static void find_wrapped_functions(void)
{
    next_execvpe();
    next_fexecve();
}

HD_EXPORT int forkpty(int *terminal, char *name, const struct termios *modes,
                      const struct winsize *size)
{
    hd_forker parent = hd_before_fork();
    return hd_after_fork(parent, next_forkpty()(terminal, name, modes, size));
}

HD_EXPORT int daemon(int keep_folder, int keep_streams)
{
    hd_forker parent = hd_before_fork();
    return hd_after_fork(parent, next_daemon()(keep_folder, keep_streams));
}

HD_EXPORT void _Exit(int status)
{
    _exit(status);
}

HD_EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    HD_PREPARE_ENVIRONMENT(environment);
    hd_before_exec();
    return hd_after_failed_exec(next_execvpe()(file, arguments, environment));
}

HD_EXPORT int fexecve(int file, char *const arguments[], char *const environment[])
{
    HD_PREPARE_ENVIRONMENT(environment);
    hd_before_exec();
    return hd_after_failed_exec(next_fexecve()(file, arguments, environment));
}

HD_EXPORT int execv(const char *path, char *const arguments[])
{
    return execve(path, arguments, environ);
}

HD_EXPORT int execvp(const char *file, char *const arguments[])
{
    return execvpe(file, arguments, environ);
}

static int exec_list(__typeof__(execve) *exec, const char *program, const char *first, va_list rest,
                     bool lists_environment)
{
    size_t count = 0;
    va_list counted;
    va_copy(counted, rest);
    for (const char *next = first; next; next = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char **arguments = alloca((count + 1) * sizeof *arguments);
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    return exec(program, arguments, lists_environment ? va_arg(rest, char **) : environ);
}

#define DEFINE_EXEC_LIST(name, exec, lists_environment)                        \
    HD_EXPORT int name(const char *program, const char *first, ...)            \
    {                                                                          \
        va_list rest;                                                          \
        va_start(rest, first);                                                 \
        int result = exec_list(exec, program, first, rest, lists_environment); \
        va_end(rest);                                                          \
        return result;                                                         \
    }
DEFINE_EXEC_LIST(execl, execve, false)
DEFINE_EXEC_LIST(execle, execve, true)
DEFINE_EXEC_LIST(execlp, execvpe, false)
