/* The calls of libc that copy, replace or end a process, or unload a library.
 * dlopen is not among them: it searches by its caller's RUNPATH, which a wrapper would hide. */
#include "inject/interpose/process_wrappers.h"

#include "core/base/string_builder.h"
#include "core/job/checkpoint.h"
#include "core/os/task.h"
#include "core/unwind/modules.h"
#include "inject/interpose/signal_masks.h"
#include "inject/interpose/startup.h"
#include "inject/runtime/checkpointer.h"
#include "inject/runtime/monitor.h"
#include "inject/runtime/next.h"
#include "inject/runtime/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

HD_DEFINE_WRAPPED(fork)
HD_DEFINE_WRAPPED(_exit)
HD_DEFINE_WRAPPED(execve)
HD_DEFINE_WRAPPED(dlclose)

/* These may first be called where the loader must not be entered: in a handler, or after vfork. */
__attribute__((constructor)) static void find_wrapped_functions(void)
{
    next_fork();
    next__exit();
    next_execve();
}

hd_forker hd_before_fork(void)
{
    if (!hd_process_owns_segment())
        return (hd_forker){0};
    return (hd_forker){true, hd_process_header()->pid,
                       hd_thread_self ? hd_thread_self->stack : (hd_stack_bounds){0}};
}

int hd_after_fork(hd_forker parent, int result)
{
    int kept_errno = errno;
    /* Before glibc 2.34 forkpty calls the exported fork, which has then seen to the child. */
    if (parent.is_measured && parent.pid != hd_os_pid() && !hd_process_owns_segment())
        hd_start_forked(parent.stack);
    errno = kept_errno;
    return result;
}

HD_EXPORT pid_t HD_WRAPPER(fork)(void)
{
    hd_forker parent = hd_before_fork();
    int kept_errno = errno;
    pid_t result = next_fork()();
    for (unsigned tries = 0; result < 0 && errno == EAGAIN && hd_monitor_give_way(&tries);) {
        errno = kept_errno;
        result = next_fork()();
    }
    return hd_after_fork(parent, result);
}

HD_EXPORT void HD_WRAPPER(_exit)(int status)
{
    hd_checkpointer_end(HD_ENDING_EXIT, 0);
    next__exit()(status);
    __builtin_unreachable();
}

static _Atomic bool leaves_new_images_alone;

/* Without a run's id, the library only passes calls on. */
static void drop_run_id(char **environment)
{
    static char stand_in[] = HD_VARIABLE_RUN_ID "_DROPPED=1";
    for (; environment && *environment; environment++) {
        if (hd_starts_with(*environment, HD_VARIABLE_RUN_ID "="))
            *environment = stand_in;
    }
}

void hd_leave_new_images_alone(char **own_environment)
{
    leaves_new_images_alone = true;
    drop_run_id(own_environment);
}

size_t hd_environment_copy_bytes(char *const *environment)
{
    if (!leaves_new_images_alone || !environment)
        return 0;
    size_t count = 1;
    while (environment[count - 1])
        count++;
    return count * sizeof *environment;
}

char *const *hd_environment_copy(char *const *environment, char **room, size_t bytes)
{
    memcpy(room, environment, bytes);
    drop_run_id(room);
    return room;
}

void hd_before_exec(void)
{
    hd_checkpointer_end(HD_ENDING_EXEC, 0);
    /* Even of a brief process, since its notice says why the next image is missing. */
    if (leaves_new_images_alone && hd_process_owns_segment())
        hd_checkpoint_write(hd_process_header(), HD_SLOT_FINAL);
    hd_signals_make_mask_true();
}

int hd_after_failed_exec(int result)
{
    hd_signals_resume_pretending();
    hd_checkpointer_go_on();
    return result;
}

HD_EXPORT int HD_WRAPPER(execve)(const char *path, char *const arguments[],
                                 char *const environment[])
{
    HD_PREPARE_ENVIRONMENT(environment);
    hd_before_exec();
    return hd_after_failed_exec(next_execve()(path, arguments, environment));
}

HD_EXPORT int HD_WRAPPER(dlclose)(void *library)
{
    if (!hd_process_is_measured())
        return next_dlclose()(library);
    hd_modules_before_unload();
    int result = next_dlclose()(library);
    hd_modules_after_unload();
    return result;
}
