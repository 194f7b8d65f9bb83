#include "core/os/exiting.h"

#include "core/base/string_builder.h"
#include "core/os/linux/proc.h"
#include "core/os/linux/syscall.h"
#include "core/os/peek.h"
#include "core/os/task.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

#define SIGNAL_BIT(signal) (1ULL << ((signal)-1))
#define MUTEX_CONTENDED 2
#define NAME_BYTES 1024

void hd_os_raise_again(int signal, const siginfo_t *info)
{
    if (HD_SYSCALL(rt_tgsigqueueinfo, hd_os_pid(), hd_os_tid(), signal, info) < 0)
        hd_os_signal_thread(hd_os_tid(), signal);
}

void hd_os_signal_process(int signal)
{
    HD_SYSCALL(kill, hd_os_pid(), signal);
}

uint64_t hd_os_hush(void)
{
    uint64_t all = UINT64_MAX, kept = 0;
    HD_SYSCALL(rt_sigprocmask, SIG_SETMASK, &all, &kept, sizeof all);
    return kept;
}

void hd_os_unhush(uint64_t mask)
{
    HD_SYSCALL(rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof mask);
}

bool hd_os_end_is_pending(void)
{
    uint64_t pending = 0;
    HD_SYSCALL(rt_sigpending, &pending, sizeof pending);
    return pending & (SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGHUP));
}

/* glibc's mutex starts with its futex word. */
bool hd_lifeline_is_held(const void *mutex)
{
    return *(const volatile uint32_t *)mutex & FUTEX_TID_MASK;
}

bool hd_lifeline_is_cut(const void *mutex)
{
    return *(const volatile uint32_t *)mutex & FUTEX_OWNER_DIED;
}

static int mutex_owner(uintptr_t word, uint32_t awaited)
{
    pthread_mutex_t mutex;
    if (!hd_peek_copy(&mutex, word, sizeof mutex) || (uint32_t)mutex.__data.__lock != awaited ||
        mutex.__data.__nusers == 0)
        return 0;
    int owner = mutex.__data.__owner;
    return awaited == MUTEX_CONTENDED || (int)(awaited & FUTEX_TID_MASK) == owner ? owner : 0;
}

static hd_sleep sleep_on_futex(const uint64_t *arguments)
{
    if (arguments[3])
        return (hd_sleep){.kind = HD_SLEEP_PASSING};
    return (hd_sleep){.kind =
                          arguments[1] & FUTEX_PRIVATE_FLAG ? HD_SLEEP_INSIDE : HD_SLEEP_OUTSIDE,
                      .word = arguments[0],
                      .mutex_owner = mutex_owner(arguments[0], (uint32_t)arguments[2])};
}

static hd_sleep_kind sleep_kind(uint64_t call, const uint64_t *arguments)
{
    bool is_endless;
    switch (call) {
    case SYS_wait4:
    case SYS_waitid:
        return HD_SLEEP_CHILD;
    case SYS_rt_sigsuspend:
#ifdef SYS_pause
    case SYS_pause:
#endif
        return HD_SLEEP_OUTSIDE;
#ifdef SYS_poll
    case SYS_poll:
        is_endless = (int)arguments[2] < 0;
        break;
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
        is_endless = (int)arguments[3] < 0;
        break;
    case SYS_ppoll:
    case SYS_rt_sigtimedwait:
        is_endless = !arguments[2];
        break;
    case SYS_pselect6:
        is_endless = !arguments[4];
        break;
    default:
        is_endless = false;
    }
    return is_endless ? HD_SLEEP_OUTSIDE : HD_SLEEP_PASSING;
}

/* A poll of several descriptors waits for no one file. */
static hd_file_wait file_wait_of_poll(const uint64_t *arguments, int *descriptor)
{
    struct pollfd only;
    if (arguments[1] != 1 || !hd_peek_copy(&only, arguments[0], sizeof only))
        return HD_WAITS_FOR_NO_FILE;
    *descriptor = only.fd;
    return only.events & POLLIN ? HD_WAITS_TO_READ : HD_WAITS_TO_WRITE;
}

static size_t copy_name(char *name, size_t capacity, uint64_t address)
{
    size_t length = 0;
    while (length + 1 < capacity && hd_peek_copy(name + length, address + length, 1) &&
           name[length])
        length++;
    name[length] = '\0';
    return length;
}

/* Of the thread's descriptor, or of `name` as openat would find it from there; 0 if unknown. */
static mode_t type_of(int tid, int descriptor, const char *name)
{
    char path[HD_PROC_PATH_BYTES + NAME_BYTES];
    if (*name == '/')
        hd_format_into(path, sizeof path, "%s", name);
    else if (descriptor == AT_FDCWD)
        hd_format_into(path, sizeof path, HD_PROC_THREAD "%d/cwd/%s", tid, name);
    else
        hd_format_into(path, sizeof path, HD_PROC_THREAD "%d/fd/%d%s%s", tid, descriptor,
                       *name ? "/" : "", name);
    struct stat facts = {0};
    return HD_SYSCALL(newfstatat, AT_FDCWD, path, &facts, 0) == 0 ? facts.st_mode & S_IFMT : 0;
}

/* A disk makes a thread sleep in a way that no signal can end, so it is not asked about. */
static bool sleeps_lightly(int tid)
{
    char stat[128];
    return hd_proc_read(HD_PROC_THREAD, tid, "stat", stat, sizeof stat) > 0 &&
           *hd_stat_text(stat, HD_STAT_STATE) == 'S';
}

/* A file server makes a thread sleep lightly too, and may take long, but it needs nobody's help. */
static bool writes_to_channel(int tid, int descriptor)
{
    mode_t type = sleeps_lightly(tid) ? type_of(tid, descriptor, "") : 0;
    return S_ISFIFO(type) || S_ISSOCK(type);
}

static bool opens_fifo(int tid, const uint64_t *arguments)
{
    char name[NAME_BYTES];
    return sleeps_lightly(tid) && copy_name(name, sizeof name, arguments[1]) &&
           S_ISFIFO(type_of(tid, (int)arguments[0], name));
}

static hd_file_wait file_wait_of(int tid, hd_sleep *sleep)
{
    sleep->descriptor = (int)sleep->arguments[0];
    switch (sleep->call) {
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
        return HD_WAITS_TO_READ;
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
        return writes_to_channel(tid, sleep->descriptor) ? HD_WAITS_TO_WRITE : HD_WAITS_FOR_NO_FILE;
    case SYS_openat:
        sleep->descriptor = -1;
        return opens_fifo(tid, sleep->arguments) ? HD_WAITS_TO_OPEN : HD_WAITS_FOR_NO_FILE;
    case SYS_fcntl:
        return sleep->arguments[1] == F_SETLKW ||
                       sleep->arguments[1] == HD_LOCK_DESCRIPTION_AND_WAIT
                   ? HD_WAITS_TO_LOCK
                   : HD_WAITS_FOR_NO_FILE;
    case SYS_flock:
        return HD_WAITS_TO_LOCK;
    case SYS_accept:
    case SYS_accept4:
        return HD_WAITS_TO_ACCEPT;
    case SYS_connect:
        return HD_WAITS_TO_CONNECT;
#ifdef SYS_poll
    case SYS_poll:
#endif
    case SYS_ppoll:
        return sleep->kind == HD_SLEEP_OUTSIDE
                   ? file_wait_of_poll(sleep->arguments, &sleep->descriptor)
                   : HD_WAITS_FOR_NO_FILE;
    default:
        return HD_WAITS_FOR_NO_FILE;
    }
}

void hd_os_awaited_file(int tid, const hd_sleep *sleep, char *name, size_t capacity)
{
    long length = 0;
    if (sleep->file_wait == HD_WAITS_TO_OPEN) {
        length = (long)copy_name(name, capacity, sleep->arguments[1]);
    } else {
        char link[HD_PROC_PATH_BYTES];
        hd_format_into(link, sizeof link, HD_PROC_THREAD "%d/fd/%d", tid, sleep->descriptor);
        length = HD_SYSCALL(readlinkat, AT_FDCWD, link, name, capacity - 1);
    }
    name[length > 0 ? length : 0] = '\0';
}

/* The file holds "running", or -1, or a system call's number and its arguments in hexadecimal. */
hd_sleep hd_os_thread_sleep(int tid)
{
    char text[256];
    if (hd_proc_read(HD_PROC_THREAD, tid, "syscall", text, sizeof text) <= 0 || text[0] == 'r')
        return (hd_sleep){.kind = HD_SLEEP_NONE};
    if (text[0] == '-')
        return (hd_sleep){.kind = HD_SLEEP_PASSING};
    const char *next = text;
    uint64_t call = hd_read_number(&next, 10), arguments[6] = {0};
    for (int i = 0; i < 6 && (next = strchr(next, 'x')); i++) {
        next++;
        arguments[i] = hd_read_number(&next, 16);
    }
    hd_sleep sleep = call == SYS_futex ? sleep_on_futex(arguments)
                                       : (hd_sleep){.kind = sleep_kind(call, arguments)};
    sleep.call = call;
    memcpy(sleep.arguments, arguments, sizeof arguments);
    sleep.file_wait = file_wait_of(tid, &sleep);
    sleep.kind = sleep.file_wait ? HD_SLEEP_OUTSIDE : sleep.kind;
    return sleep;
}
