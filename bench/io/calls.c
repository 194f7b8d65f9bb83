/* Prints the nanoseconds that one call takes, in the quickest of many short batches: calls NAME.
 * With the name "files" it opens a million files that do not exist, and prints its peak in kB. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define BATCHES 100
#define CALLS 1000
#define DEPTH 8

static char data[8];
static int null, zero, file;
static FILE *output, *input;
static struct stat status;

#define CASES(X)                                    \
    X(write, write(null, data, sizeof data))        \
    X(pwrite, pwrite(file, data, sizeof data, 0))   \
    X(read, read(zero, data, sizeof data))          \
    X(stat, stat("calls.tmp", &status))             \
    X(open, close(open("calls.tmp", O_RDONLY)))     \
    X(fwrite, fwrite(data, sizeof data, 1, output)) \
    X(putc, putc('x', output))                      \
    X(getc, getc(input))

#define DEFINE(name, call)              \
    static void batch_of_##name(void)   \
    {                                   \
        for (int i = 0; i < CALLS; i++) \
            if ((long)(call) < 0)       \
                abort();                \
    }
CASES(DEFINE)

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* A call path has its cost for each frame. */
static __attribute__((noinline)) double least_ns(void (*batch)(void), int depth)
{
    volatile double least = depth ? least_ns(batch, depth - 1) : 1e18;
    for (int i = 0; !depth && i < BATCHES; i++) {
        double start = now_ns();
        batch();
        double taken = (now_ns() - start) / CALLS;
        least = taken < least ? taken : least;
    }
    return least;
}

static long peak_for_a_million_files(void)
{
    for (int i = 0; i < 1000000; i++) {
        char name[64], *end = name + sprintf(name, "none/%c/", 'a' + i % 26);
        for (int rest = i; rest; rest /= 26)
            *end++ = (char)('a' + rest % 26);
        *end = '\0';
        open(name, O_RDONLY);
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

int main(int count, char **words)
{
    null = open("/dev/null", O_WRONLY);
    zero = open("/dev/zero", O_RDONLY);
    file = open("calls.tmp", O_WRONLY | O_CREAT, 0600);
    output = fopen("/dev/null", "w");
    input = fopen("/dev/zero", "r");
#define RUN(name, call)                            \
    if (count > 1 && strcmp(words[1], #name) == 0) \
        printf("%f\n", least_ns(batch_of_##name, DEPTH));
    CASES(RUN)
    if (count > 1 && strcmp(words[1], "files") == 0)
        printf("%ld\n", peak_for_a_million_files());
    return unlink("calls.tmp");
}
