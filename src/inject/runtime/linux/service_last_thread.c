/* A thread that ends by the exit system call runs none of heddle's code. If it was the program's
 * last, the monitor would keep the process alive for ever, so the monitor looks out for that. */
#include "core/base/string_builder.h"
#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/task.h"
#include "inject/runtime/service.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define INTERVAL_NS (250 * HD_MILLISECOND)

/* As proc(5) numbers them. */
enum {
    FIELD_NAME = 2,
    FIELD_STATE = 3,
    FIELD_THREADS = 20,
    FIELD_WAIT_STATUS = 52
};

static uint64_t due_ns;

/* Empty if there is no such field. The name may hold any character. */
static const char *field(const char *text, int number)
{
    const char *next = strrchr(text, ')');
    for (int at = FIELD_NAME; next && at < number; at++)
        next = strchr(next + 1, ' ');
    return next ? next + 1 : "";
}

static int number_in(const char *text, int number)
{
    const char *digits = field(text, number);
    return (int)hd_read_number(&digits, 10);
}

/* The first thread stays, and counts, as a zombie. Only its status is kept. */
static void end_if_left_alone(void)
{
    char path[64], text[1024];
    hd_string_builder builder = hd_string_builder_start(path, sizeof path);
    hd_append(&builder, "/proc/self/task/");
    hd_append_decimal(&builder, (uint64_t)hd_os_pid());
    hd_append(&builder, "/stat");
    if (hd_file_read_text(path, text, sizeof text) <= 0 || *field(text, FIELD_STATE) != 'Z' ||
        number_in(text, FIELD_THREADS) != 2)
        return;
    int status = number_in(text, FIELD_WAIT_STATUS);
    _exit(WEXITSTATUS(status));
}

static void process_start(__attribute__((unused)) bool forked)
{
    due_ns = INTERVAL_NS;
}

static void tick(uint64_t elapsed_ns)
{
    if (elapsed_ns < due_ns)
        return;
    due_ns = elapsed_ns + INTERVAL_NS;
    end_if_left_alone();
}

const hd_service hd_service_last_thread = {.process_start = process_start, .tick = tick};
