#include "inject/runtime/linux/internal/internal.h"

#include "core/base/attributes.h"
#include "core/base/string_builder.h"
#include "core/os/clock.h"
#include "core/os/linux/syscall.h"
#include "core/os/task.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LINE_BYTES 512

_Thread_local bool hd_internal_own_descriptors, hd_internal_closing_all;
static char log_path[PATH_MAX];

/* Before the runtime's own constructor. */
__attribute__((constructor(101))) static void find_log(void)
{
    const char *path = getenv(HD_VARIABLE_INTERNAL_LOG);
    hd_format_into(log_path, sizeof log_path, "%s", path ? path : "");
}

HD_WRAP(bool, hd_os_leave_descriptors, void)
{
    hd_internal_closing_all = true;
    hd_internal_own_descriptors = __real_hd_os_leave_descriptors();
    hd_internal_closing_all = false;
    return hd_internal_own_descriptors;
}

static void write_line(long file, const char *what, const char *text, int64_t number)
{
    char buffer[LINE_BYTES];
    hd_string_builder line = hd_string_builder_start(buffer, sizeof buffer);
    hd_append_format(&line, "%" PRIu64 " %d %d %s %s %" PRId64,
                     (uint64_t)(hd_os_now_ns() / HD_MICROSECOND), hd_os_pid(), hd_os_tid(), what,
                     text, number);
    for (char *end = buffer; (end = strchr(end, '\n'));)
        *end = ' ';
    buffer[line.length] = '\n';
    HD_SYSCALL(write, file, buffer, line.length + 1);
}

/* Opened anew for each line, since threads have different descriptors and the program closes any.
 */
void hd_internal_log(const char *what, const char *text, int64_t number)
{
    if (!*log_path)
        return;
    long file =
        HD_SYSCALL(openat, AT_FDCWD, log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file < 0)
        return;
    write_line(file, what, text, number);
    HD_SYSCALL(close, file);
}

void hd_internal_fault(const char *text, int64_t number)
{
    hd_internal_log("fault", text, number);
    if (!hd_internal_own_descriptors)
        write_line(STDERR_FILENO, "heddle's internal check failed:", text, number);
    __builtin_trap();
}
