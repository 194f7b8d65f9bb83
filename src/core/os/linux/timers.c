#include "core/os/timers.h"

#include "core/base/attributes.h"
#include "core/base/string_builder.h"
#include "core/os/file.h"
#include "core/os/linux/proc.h"
#include "core/os/linux/syscall.h"
#include "core/os/peek.h"

#include <poll.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

/* glibc's own, which wakes the thread that starts the functions of SIGEV_THREAD. */
#define LIBC_TIMER_SIGNAL 32
#define DESCRIPTORS_MAX 1024
/* The kernel lets epoll descriptors be nested no deeper. */
#define NESTING_MAX 5

typedef void line_visitor(const char *line, void *context);

/* Only the start of a long line is kept. */
static void each_line(const char *path, line_visitor *visit, void *context)
{
    int file = hd_file_open(path, HD_FILE_READ);
    if (file < 0)
        return;
    char chunk[1024] = {0}, line[64];
    size_t length = 0;
    for (long count; (count = HD_SYSCALL(read, file, chunk, sizeof chunk)) > 0;) {
        for (long i = 0; i < count; i++) {
            if (chunk[i] == '\n') {
                line[length] = '\0';
                length = 0;
                visit(line, context);
            } else if (length + 1 < sizeof line) {
                line[length++] = chunk[i];
            }
        }
    }
    hd_file_close(file);
}

/* What follows the label and its padding, or NULL for another line. */
static const char *after(const char *line, const char *label)
{
    size_t length = strlen(label);
    return strncmp(line, label, length) == 0 ? line + length + strspn(line + length, " \t") : NULL;
}

static uint64_t number_at(const char *text, unsigned base)
{
    return hd_read_number(&text, base);
}

typedef struct {
    hd_timers found;
    uint64_t horizon_seconds;
    uint64_t id, signal; /* of the timer whose lines are being read */
} timer_list;

static void add_timer(timer_list *list, uint64_t signal, time_t seconds_left)
{
    bool is_soon = (uint64_t)seconds_left < list->horizon_seconds;
    if (signal == LIBC_TIMER_SIGNAL) {
        list->found.calls_function |= is_soon;
        return;
    }
    list->found.signals |= 1ULL << (signal - 1);
    list->found.soon_signals |= (uint64_t)is_soon << (signal - 1);
}

static void note_timer(timer_list *list, const char *clock)
{
    uint64_t id = number_at(clock, 10);
    struct itimerspec left = {0};
    if (*clock == '-' || id == CLOCK_PROCESS_CPUTIME_ID || id == CLOCK_THREAD_CPUTIME_ID ||
        list->signal - 1 >= 64 || HD_SYSCALL(timer_gettime, list->id, &left) < 0 ||
        !(left.it_value.tv_sec || left.it_value.tv_nsec))
        return;
    add_timer(list, list->signal, left.it_value.tv_sec);
}

static void read_timer_line(const char *line, void *context)
{
    timer_list *list = context;
    const char *id = after(line, "ID:"), *signal = after(line, "signal:");
    const char *clock = after(line, "ClockID:");
    if (id)
        list->id = number_at(id, 10);
    else if (signal)
        list->signal = number_at(signal, 10);
    else if (after(line, "notify: none"))
        list->signal = 0;
    else if (clock)
        note_timer(list, clock);
}

hd_timers hd_os_pending_timers(uint64_t horizon_seconds)
{
    timer_list list = {.horizon_seconds = horizon_seconds};
    struct itimerval alarm = {0};
    HD_SYSCALL(getitimer, ITIMER_REAL, &alarm);
    if (alarm.it_value.tv_sec || alarm.it_value.tv_usec)
        add_timer(&list, SIGALRM, alarm.it_value.tv_sec);
    each_line("/proc/self/timers", read_timer_line, &list);
    return list.found;
}

hd_os_handler hd_os_signal_handler(int signal)
{
    struct {
        hd_os_handler handler;
        uint64_t flags, restorer, mask;
    } action = {.handler = SIG_DFL};
    HD_SYSCALL(rt_sigaction, signal, 0, &action, sizeof action.mask);
    return action.handler;
}

typedef struct {
    int tid, nesting, descriptors;
    hd_awaited found;
} inquiry;

/* The caller's own descriptors may be others than the program's, so these are the thread's. */
static void read_about_thread(inquiry *asked, const char *what, int file, line_visitor *visit)
{
    char path[HD_PROC_PATH_BYTES];
    hd_string_builder builder = hd_string_builder_start(path, sizeof path);
    hd_append_format(&builder, HD_PROC_THREAD "%d/%s", asked->tid, what);
    if (file >= 0)
        hd_append_decimal(&builder, (uint64_t)file);
    each_line(path, visit, asked);
}

static line_visitor read_descriptor_line;

static void add_descriptor(inquiry *asked, int file)
{
    if (file < 0 || asked->nesting > NESTING_MAX || ++asked->descriptors > DESCRIPTORS_MAX)
        return;
    asked->nesting++;
    read_about_thread(asked, "fdinfo/", file, read_descriptor_line);
    asked->nesting--;
}

/* These lines are those of a timerfd, a signalfd and an epoll descriptor. */
static void read_descriptor_line(const char *line, void *context)
{
    inquiry *asked = context;
    const char *left = after(line, "it_value:"), *signals = after(line, "sigmask:");
    const char *member = after(line, "tfd:");
    if (left)
        asked->found.watches_timer |= strcmp(left, "(0, 0)") != 0;
    else if (signals)
        asked->found.taken |= number_at(signals, 16);
    else if (member)
        add_descriptor(asked, (int)number_at(member, 10));
}

static void add_polled(inquiry *asked, uintptr_t array, uint32_t count)
{
    struct pollfd entry;
    for (uint32_t i = 0; i < HD_MIN(count, DESCRIPTORS_MAX) &&
                         hd_peek_copy(&entry, array + i * sizeof entry, sizeof entry);
         i++)
        add_descriptor(asked, entry.events & POLLIN ? entry.fd : -1);
}

static void add_selected(inquiry *asked, uintptr_t set, uint32_t count)
{
    uint64_t bits = 0;
    for (uint32_t file = 0; set && file < count; file++) {
        if (file % 64 == 0 && !hd_peek_copy(&bits, set + file / 8, sizeof bits))
            return;
        if (bits >> file % 64 & 1)
            add_descriptor(asked, (int)file);
    }
}

/* The line shows the mask that is in force during the call. */
static void read_mask_line(const char *line, void *context)
{
    const char *blocked = after(line, "SigBlk:");
    if (blocked)
        ((inquiry *)context)->found.admitted = ~number_at(blocked, 16);
}

hd_awaited hd_os_awaited_in(int tid, const hd_sleep *sleep)
{
    inquiry asked = {.tid = tid};
    const uint64_t *arguments = sleep->arguments;
    bool is_for_signals = false;
    switch (sleep->call) {
    case SYS_read:
    case SYS_epoll_pwait:
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
        add_descriptor(&asked, (int)arguments[0]);
        break;
    case SYS_ppoll:
#ifdef SYS_poll
    case SYS_poll:
#endif
        add_polled(&asked, arguments[0], (uint32_t)arguments[1]);
        is_for_signals = !(uint32_t)arguments[1]; /* This is `pause` on aarch64. */
        break;
    case SYS_pselect6:
        add_selected(&asked, arguments[1], (uint32_t)arguments[0]);
        is_for_signals = !(uint32_t)arguments[0];
        break;
    case SYS_rt_sigtimedwait:
        hd_peek_copy(&asked.found.taken, arguments[0], sizeof asked.found.taken);
        is_for_signals = true;
        break;
    case SYS_rt_sigsuspend:
#ifdef SYS_pause
    case SYS_pause:
#endif
        is_for_signals = true;
        break;
    default:
        break;
    }
    if (is_for_signals)
        read_about_thread(&asked, "status", -1, read_mask_line);
    return asked.found;
}
