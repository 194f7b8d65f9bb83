/* Programs that look for what a profiler adds to a process. Each prints what it finds. */
#define _GNU_SOURCE
#include "support/scenario.h"
#include "support/work.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define STRANGER 65534

/* libc and libstdc++ take their locks, and count atomically, once this is false. */
static int is_single_threaded(void)
{
    const char *flag = dlsym(RTLD_DEFAULT, "__libc_single_threaded");
    return flag ? *flag : -1;
}

DEFINE_SCENARIO(stays_single)
{
    rest(0.01);
    printf("%d", is_single_threaded());
    EXPECT(setgid(getgid()) == 0);
    fflush(stdout);
    if (fork() > 0)
        wait(NULL);
    printf("%d", is_single_threaded());
}

static int gate[2];

static void stay(void)
{
    char byte;
    while (read(gate[0], &byte, 1) > 0)
        continue;
}

static void *stay_as_thread(void *unused)
{
    stay();
    return unused;
}

KEPT static void afterwards(void)
{
    work(0.05);
}

static void let_go(int count)
{
    printf("%d\n", count);
    close(gate[1]);
    while (wait(NULL) > 0)
        continue;
    afterwards();
}

DEFINE_SCENARIO(counts_forks)
{
    EXPECT(pipe(gate) == 0);
    int count = 0;
    for (pid_t child; (child = fork()) >= 0; count++) {
        if (child == 0) {
            close(gate[1]);
            stay();
            _exit(0);
        }
    }
    EXPECT(errno == EAGAIN);
    let_go(count);
}

DEFINE_SCENARIO(spawned)
{
    EXPECT(write(STDOUT_FILENO, "", 1) == 1);
    stay();
}

/* Each child says that it is ready before the next is started. */
DEFINE_SCENARIO(counts_spawns)
{
    int ready[2], count = 0;
    EXPECT(pipe(gate) == 0 && pipe(ready) == 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, gate[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ready[1], STDOUT_FILENO);
    posix_spawn_file_actions_addclose(&actions, gate[1]);
    char *words[] = {(char[]){"/proc/self/exe"}, (char[]){"spawned"}, NULL}, byte;
    for (pid_t child; posix_spawn(&child, words[0], &actions, NULL, words, environ) == 0; count++)
        EXPECT(read(ready[0], &byte, 1) == 1);
    let_go(count);
}

/* The argument is the size of their stacks in kB. */
DEFINE_SCENARIO(counts_threads)
{
    EXPECT(pipe(gate) == 0);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    EXPECT(pthread_attr_setstacksize(&attributes, strtoul(arguments[0], NULL, 10) << 10) == 0);
    int count = 0;
    afterwards();
    for (pthread_t thread; pthread_create(&thread, &attributes, stay_as_thread, NULL) == 0;)
        count++;
    dprintf(STDOUT_FILENO, "%d\n", count);
    _exit(0);
}

static int count_threads_of_root(void)
{
    DIR *tasks = opendir("/proc/self/task");
    EXPECT(tasks);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(tasks));) {
        char path[300], line[256];
        snprintf(path, sizeof path, "/proc/self/task/%s/status", entry->d_name);
        FILE *status = entry->d_name[0] == '.' ? NULL : fopen(path, "r");
        while (status && fgets(line, sizeof line, status))
            count += strncmp(line, "Uid:\t0\t", 7) == 0;
        if (status)
            fclose(status);
    }
    closedir(tasks);
    return count;
}

static void *change_group_often(void *unused)
{
    for (int round = 0; round < 50; round++)
        EXPECT(setgid(getgid()) == 0);
    return unused;
}

DEFINE_SCENARIO(gives_up_root)
{
    pthread_t rival;
    EXPECT(pthread_create(&rival, NULL, change_group_often, NULL) == 0);
    EXPECT(setuid(STRANGER) == 0);
    pthread_join(rival, NULL);
    printf("%d\n", count_threads_of_root());
}

DEFINE_SCENARIO(gives_up_root_unseen)
{
    int (*change)(uid_t);
    *(void **)&change = dlsym(dlopen("libc.so.6", RTLD_NOW), "setuid");
    EXPECT(change(STRANGER) == 0);
    for (int round = 0; round < 3000 && count_threads_of_root() > 0; round++)
        rest(0.01);
    printf("%d\n", count_threads_of_root());
}

DEFINE_SCENARIO(idles_in_a_crowd)
{
    for (int i = 1; i < 8 && fork() > 0;)
        i++;
    rest(2);
    while (wait(NULL) > 0)
        continue;
}

SCENARIOS(SCENARIO(idles_in_a_crowd), SCENARIO(stays_single), SCENARIO(counts_forks),
          SCENARIO(spawned), SCENARIO(counts_spawns), SCENARIO(counts_threads),
          SCENARIO(gives_up_root), SCENARIO(gives_up_root_unseen))
