/* Uses files in each of the ways that heddle counts, and in some that it must bear. */
#define _GNU_SOURCE
#include "support/scenario.h"

#include <aio.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <heddle/heddle.h>
#include <pthread.h>
#include <pty.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>

#define NOINLINE __attribute__((noinline, noclone))

static char data[1 << 20];

static int create(const char *name)
{
    int file = open(name, O_RDWR | O_CREAT | O_TRUNC, 0640);
    EXPECT(file >= 0);
    return file;
}

static NOINLINE void put(int file, size_t size)
{
    EXPECT(write(file, data, size) == (ssize_t)size); // put
}

DEFINE_SCENARIO(posix)
{
    int file = create("data.bin"), copy = create("data.copy");
    struct iovec parts[] = {{data, 10}, {data, 20}};
    for (int i = 0; i < 100; i++) {
        put(file, 8);
        EXPECT(pwrite(file, data, 5000, 0) == 5000);
        EXPECT(writev(file, parts, 2) == 30 && pwritev(file, parts, 2, 0) == 30);
    }
    EXPECT(fsync(file) == 0 && fdatasync(file) == 0 && lseek(file, 0, SEEK_SET) == 0);
    char small[700];
    for (volatile size_t size = sizeof small; read(file, small, size) > 0;)
        EXPECT(pread(file, small, size, 0) == 700 && preadv(file, parts, 2, 0) == 30);
    EXPECT(sendfile(copy, file, &(off_t){0}, 3000) == 3000);
    struct stat status;
    EXPECT(close(file) == 0 && stat("data.bin", &status) == 0 && (status.st_mode & 0600) == 0600);
}

DEFINE_SCENARIO(stdio)
{
    FILE *stream = fopen("data.txt", "w");
    for (int i = 0; i < 20000; i++) {
        fprintf(stream, "%d %g", i, i * 0.5);
        putc_unlocked('\n', stream);
    }
    EXPECT(fwrite(data, 1, 100000, stream) == 100000 && fclose(stream) == 0);
    stream = fopen("data.txt", "r");
    while (getc(stream) != EOF)
        continue;
    EXPECT(freopen("data.wide", "w", stream) && fwprintf(stream, L"wide %d\n", 1) > 0);
    fclose(stream);
    /* Only exit() writes these two. */
    fputs("never closed", fopen("data.open", "w"));
    puts("to standard output");
}

static NOINLINE void from_left(int file)
{
    put(file, 10);
    __asm__ volatile("nop");
}

static NOINLINE void from_right(int file)
{
    put(file, 1000);
    __asm__ volatile("nop; nop");
}

static void *from_thread(void *file)
{
    for (int i = 0; i < 1000; i++)
        put(*(int *)file, 3);
    return NULL;
}

/* The stack pointer and the innermost caller are the same for all of these. */
DEFINE_SCENARIO(paths)
{
    int file = create("data.bin");
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, from_thread, &file);
    for (int i = 0; i < 1000; i++) {
        if (i == 900)
            heddle_region_begin("late");
        from_left(file);
        from_right(file);
    }
    heddle_region_end();
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

/* This becomes a jump, so the wrapper seems to be called by whatever starts the thread. */
static void *end_with_a_write(void *file)
{
    return (void *)write((int)(intptr_t)file, data, 77);
}

DEFINE_SCENARIO(tail_call)
{
    pthread_t thread;
    pthread_create(&thread, NULL, end_with_a_write, (void *)(intptr_t)create("data.bin"));
    pthread_join(thread, NULL);
}

DEFINE_SCENARIO(descriptors)
{
    int first = create("first"), copy = dup(first), ends[2];
    put(first, 1);
    EXPECT(close(first) == 0);
    put(copy, 2);
    EXPECT(create("second") == first);
    put(first, 10);
    EXPECT(dup2(first, copy) == copy);
    put(copy, 20);
    put(fcntl(first, F_DUPFD, 100), 30);
    struct rlimit limit;
    EXPECT(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = limit.rlim_max;
    EXPECT(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    put(dup2(first, limit.rlim_cur > 2000 ? 2000 : 200), 40);

    /* No wrapper sees this close. */
    EXPECT(syscall(SYS_close, first) == 0 && pipe(ends) == 0 && ends[0] == first);
    put(ends[1], 7);
    EXPECT(read(ends[0], data, 100) == 7 && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    put(ends[0], 9);
    EXPECT(openpty(&ends[0], &ends[1], NULL, NULL, NULL) == 0);
    put(ends[1], 5);

    int doomed = create("deleted");
    EXPECT(unlink("deleted") == 0);
    put(dup(doomed), 100);
    int moved = create("old name");
    EXPECT(rename("old name", "new name") == 0);
    put(moved, 200);

    for (int i = 0; i < 10; i++)
        close(create("inner"));
    EXPECT(mkdir("folder", 0700) == 0 && chdir("folder") == 0);
    put(create("inner"), 1);
    put(open("../first", O_WRONLY), 4);
    put(openat(dirfd(opendir(".")), "./inner", O_WRONLY | O_CREAT, 0600), 300);
    put(open("/dev/stdout", O_WRONLY | O_APPEND), 50);
    put(STDOUT_FILENO, 60);
}

DEFINE_SCENARIO(children)
{
    int file = create("parent");
    put(file, 1);
    pid_t child = vfork(); // NOLINT(*vfork)
    if (child == 0) {
        close(file);                             // NOLINT(*Vfork)
        open("other", O_WRONLY | O_CREAT, 0600); // NOLINT(*Vfork)
        _exit(0);
    }
    EXPECT(waitpid(child, NULL, 0) == child);
    put(file, 2);
    if ((child = fork()) == 0) {
        put(file, 4);
        exit(0);
    }
    EXPECT(waitpid(child, NULL, 0) == child);
}

#define FAILS(call, error) EXPECT((errno = 0, (call)) && errno == (error))

DEFINE_SCENARIO(failures)
{
    const char *volatile wild = (const char *)8, *volatile none = NULL;
    struct stat status;
    EXPECT(!dlopen("/no/such.so", RTLD_NOW));
    FAILS(open("missing", O_RDONLY) == -1, ENOENT);
    FAILS(fopen("missing", "r") == NULL, ENOENT);
    FAILS(fopen(wild, "bad mode") == NULL, EINVAL);
    FAILS(open(wild, O_RDONLY) == -1, EFAULT);
    FAILS(stat(none, &status) == -1, EFAULT); // NOLINT(*NonNull*)
    FAILS(write(900, data, 1) == -1, EBADF);
    FAILS(close(-1) == -1, EBADF);
    FAILS(read(INT32_MAX, data, 1) == -1, EBADF);
    FAILS(write(open("/dev/full", O_WRONLY), data, 1) == -1, ENOSPC);
    memset(data, 'x', 5000);
    FAILS(open(data, O_RDONLY) == -1, ENAMETOOLONG);
    data[4090] = '\0';
    for (int i = 100; i < 4090; i += 100)
        data[i] = '/';
    FAILS(open(data, O_RDONLY) == -1, ENOENT);

    errno = EDOM;
    int file = create("short");
    EXPECT(signal(SIGXFSZ, SIG_IGN) != SIG_ERR && stat("short", &status) == 0);
    struct rlimit limit;
    EXPECT(getrlimit(RLIMIT_FSIZE, &limit) == 0);
    EXPECT(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, limit.rlim_max}) == 0);
    EXPECT(write(file, data, 1000) == 100 && errno == EDOM);
    FAILS(write(file, data, 1000) == -1, EFBIG);
    EXPECT(setrlimit(RLIMIT_FSIZE, &limit) == 0 && dlerror());
}

static void *read_for_ever(void *stream)
{
    if (fileno(stream) % 2)
        return fgets(data, 10, stream);
    return read(fileno(stream), data, 1) ? stream : NULL;
}

DEFINE_SCENARIO(cancels)
{
    int ends[2];
    EXPECT(pipe(ends) == 0);
    for (int i = 0; i < 4; i++) {
        pthread_t thread;
        void *result;
        FILE *stream = fdopen(dup(ends[0]), "r");
        pthread_create(&thread, NULL, read_for_ever, stream);
        EXPECT(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
        EXPECT(result == PTHREAD_CANCELED && ftrylockfile(stream) == 0);
        funlockfile(stream);
    }
    put(create("after"), 5);
}

static int handlers_file;
static volatile sig_atomic_t handled;
static sigjmp_buf way_out;

static void write_in_handler(__attribute__((unused)) int signal)
{
    handled += write(handlers_file, data, 1) == 1;
}

static void jump_out(__attribute__((unused)) int signal)
{
    siglongjmp(way_out, 1); // NOLINT(bugprone-signal-handler)
}

static void every(long microseconds)
{
    setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

DEFINE_SCENARIO(handlers)
{
    int file = open("/dev/null", O_WRONLY), ends[2];
    long calls = 0;
    handlers_file = create("handler");
    signal(SIGALRM, write_in_handler);
    for (every(200); handled < 200; calls++)
        put(file, 1);
    every(0);
    signal(SIGALRM, jump_out);
    EXPECT(pipe(ends) == 0);
    if (!sigsetjmp(way_out, 1)) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 1000}, NULL);
        EXPECT(read(ends[0], data, 1) > 0);
    }
    put(file, 1);
    printf("%ld %d\n", calls + 1, handled);
}

DEFINE_SCENARIO(names)
{
    strcpy(data, "secret-content");
    for (char **name = arguments; *name; name++)
        put(create(*name), 14);
}

DEFINE_SCENARIO(unwrapped)
{
    int file = create("data.bin");
    put(file, 1000);
    EXPECT(syscall(SYS_write, file, data, sizeof data) == sizeof data);
    EXPECT(syscall(SYS_pread64, file, data, sizeof data, 0) == sizeof data);
}

DEFINE_SCENARIO(asynchronous)
{
    struct aiocb request = {.aio_fildes = create("data.bin"), .aio_buf = data, .aio_nbytes = 5000};
    for (int i = 0; i < 2; i++) {
        EXPECT((i ? aio_read(&request) : aio_write(&request)) == 0);
        while (aio_error(&request) == EINPROGRESS)
            aio_suspend((const struct aiocb *[]){&request}, 1, NULL);
        EXPECT(aio_return(&request) == 5000);
    }
}

/* Asks about files that do not exist: in one family, in one folder, and in folders of their own. */
DEFINE_SCENARIO(many)
{
    long count = atol(arguments[0]);
    for (long i = 0; i < count; i++) {
        char word[16] = "", name[64];
        for (long rest = i, at = 0; rest; rest /= 26)
            word[at++] = (char)('a' + rest % 26);
        if (i % 3 == 0)
            snprintf(name, sizeof name, "family/out.%ld", i);
        else
            snprintf(name, sizeof name, i % 3 == 1 ? "folder/%s" : "tree/%s/file", word);
        EXPECT(open(name, O_RDONLY) == -1);
    }
    put(create("late"), 5);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss);
}

SCENARIOS(SCENARIO(posix), SCENARIO(stdio), SCENARIO(paths), SCENARIO(tail_call),
          SCENARIO(descriptors), SCENARIO(children), SCENARIO(failures), SCENARIO(cancels),
          SCENARIO(handlers), SCENARIO(names), SCENARIO(unwrapped), SCENARIO(asynchronous),
          SCENARIO(many))
