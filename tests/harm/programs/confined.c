/* Programs that take system calls or the counter of time from themselves. Each prints "ok". */
#define _GNU_SOURCE
#include "support/scenario.h"
#include "support/work.h"

#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Gives the listed calls one action, and all others another. */
static void confine(const int *calls, size_t count, unsigned listed, unsigned others, int flags)
{
    struct sock_filter steps[64] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    for (size_t i = 0; i < count; i++)
        steps[1 + i] =
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i], count - i, 0);
    steps[count + 1] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, others);
    steps[count + 2] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, listed);
    struct sock_fprog filter = {count + 3, steps};
    EXPECT(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    EXPECT(flags ? syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter) == 0
                 : prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

#define ALLOW_ONLY(flags, ...)                                                      \
    confine((int[]){__VA_ARGS__}, COUNT(((int[]){__VA_ARGS__})), SECCOMP_RET_ALLOW, \
            SECCOMP_RET_KILL_PROCESS, flags)
#define FORBID(action, flags, ...) \
    confine((int[]){__VA_ARGS__}, COUNT(((int[]){__VA_ARGS__})), action, SECCOMP_RET_ALLOW, flags)

/* Long enough for ticks, and without a clock. */
static void spin(void)
{
    for (volatile long i = 0; i < 20000000; i = i + 1)
        continue;
}

static void say_ok(void)
{
    EXPECT(write(STDOUT_FILENO, "ok\n", 3) == 3);
}

KEPT static void before(void)
{
    work(0.03);
}

KEPT static void inside(void)
{
    work(0.05);
}

DEFINE_SCENARIO(allow_list)
{
    before();
    ALLOW_ONLY(0, SYS_write, SYS_exit_group);
    spin();
    say_ok();
}

DEFINE_SCENARIO(at_once)
{
    ALLOW_ONLY(0, SYS_write, SYS_exit_group);
    spin();
    say_ok();
    _exit(0);
}

DEFINE_SCENARIO(strict_mode)
{
    EXPECT(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
    spin();
    say_ok();
    syscall(SYS_exit, 0);
}

static atomic_int stage;

static void *spin_until_confined(void *unused)
{
    stage = 1;
    while (stage == 1)
        continue;
    spin();
    return unused;
}

DEFINE_SCENARIO(all_threads)
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, spin_until_confined, NULL) == 0);
    while (stage == 0)
        rest(0.001);
    ALLOW_ONLY(SECCOMP_FILTER_FLAG_TSYNC, SYS_write, SYS_exit_group, SYS_exit, SYS_futex,
               SYS_madvise, SYS_rt_sigprocmask);
    stage = 2;
    pthread_join(thread, NULL);
    say_ok();
}

DEFINE_SCENARIO(crashes)
{
    ALLOW_ONLY(0, SYS_write, SYS_exit_group);
    say_ok();
    __builtin_trap();
}

/* Only the thread is killed, but it is the last. */
DEFINE_SCENARIO(breaks_its_own_rule)
{
    FORBID(SECCOMP_RET_KILL_THREAD, 0, SYS_getuid);
    say_ok();
    syscall(SYS_getuid);
}

DEFINE_SCENARIO(deny_list)
{
    /* As libseccomp finds out what the kernel can do. */
    EXPECT(syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL) < 0);
    EXPECT(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, NULL) < 0);
    FORBID(SECCOMP_RET_KILL_PROCESS, SECCOMP_FILTER_FLAG_TSYNC, SYS_perf_event_open, SYS_getrusage,
           SYS_prctl, SYS_process_vm_readv, SYS_flock);
    inside();
    say_ok();
}

DEFINE_SCENARIO(new_image)
{
    spin();
    if (fork() == 0)
        _exit(0);
    wait(NULL);
    say_ok();
}

/* An interpreter has such a copy from before. */
static char **copy_of_environment(void)
{
    static char *copy[1000];
    for (size_t i = 0; environ[i] && i + 1 < COUNT(copy); i++)
        copy[i] = environ[i];
    return copy;
}

DEFINE_SCENARIO(spawns)
{
    char **copy = copy_of_environment(), *words[] = {"confined", "new_image", NULL};
    FORBID(SECCOMP_RET_KILL_PROCESS, 0, SYS_sysinfo);
    int status;
    EXPECT(posix_spawn(NULL, "/proc/self/exe", NULL, NULL, words, copy) == 0);
    EXPECT(wait(&status) > 0 && status == 0);
}

/* Without the right to it, and then in a mode that a filter rules out. */
DEFINE_SCENARIO(is_refused)
{
    struct sock_filter kill = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);
    struct __user_cap_data_struct none[2] = {0};
    EXPECT(syscall(SYS_capset, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3, 0},
                   none) == 0);
    if (!prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0))
        EXPECT(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &kill}) < 0);
    FORBID(SECCOMP_RET_KILL_PROCESS, 0, SYS_reboot);
    EXPECT(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) < 0);
    inside();
    say_ok();
}

DEFINE_SCENARIO(execs)
{
    char **copy = copy_of_environment();
    FORBID(SECCOMP_RET_KILL_PROCESS, 0, SYS_timer_create, SYS_flock);
    execle("/proc/self/exe", "confined", "new_image", (char *)NULL, copy);
}

/* A processor without such a counter refuses the call. */
DEFINE_SCENARIO(bars_the_counter)
{
    prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
    struct timespec now = {0};
    for (int round = 0; round < 20 || now.tv_nsec < 50000000; round++) {
        for (volatile int i = 0; i < 200000; i = i + 1)
            continue;
        syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &now);
        sched_yield();
    }
    FILE *file = fopen("output", "w");
    EXPECT(file && fputs("text", file) >= 0 && fclose(file) == 0);
    say_ok();
}

SCENARIOS(SCENARIO(allow_list), SCENARIO(at_once), SCENARIO(strict_mode), SCENARIO(all_threads),
          SCENARIO(crashes), SCENARIO(breaks_its_own_rule), SCENARIO(deny_list),
          SCENARIO(new_image), SCENARIO(execs), SCENARIO(spawns), SCENARIO(is_refused),
          SCENARIO(bars_the_counter))
