/* Slow loops and their cured twins. The first argument names one, and a second asks for the twin.
 * Each repeats for the same processor time, or else as often as BENCH_REPEATS says. */
#include "support/work.h"

#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#define SIDE 1024
#define TILE 16
#define SMALL 1024
#define LARGE (12 << 20)
#define PARTICLES 200000

typedef struct {
    double mass, rest[15];
} particle;

static volatile int side = SIDE, small = SMALL;
static double *a, *b;
static volatile double sink;
static float tiny[SMALL];
static _Alignas(128) volatile long counts[64];
static particle particles[PARTICLES];

KEPT static void columns(void)
{
    double(*matrix)[SIDE] = (double(*)[SIDE])a;
    for (int j = 0; j < SIDE; j++)
        for (int i = 0; i < SIDE; i++) // columns loop
            matrix[i][j] += i;         // columns
}

KEPT static void rows(void)
{
    double(*matrix)[SIDE] = (double(*)[SIDE])a;
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            matrix[i][j] += i;
}

/* The stride is known only as it runs. */
KEPT static void multiply(void)
{
    long n = side / 2;
    for (long j = 0; j < n; j++) {
        double sum = 0;
        for (long k = 0; k < n; k++)
            sum += a[k] * b[k * n + j]; // multiply
        a[n + j] = sum;
    }
}

/* Each row is an allocation of its own. */
KEPT static void pointers(void)
{
    static double *starts[SIDE];
    for (int i = 0; i < SIDE && !starts[i]; i++)
        starts[i] = calloc(SIDE, sizeof(double));
    for (long j = 0, n = side; j < n; j++)
        for (long i = 0; i < n; i++)
            starts[i][j] += 1; // pointers
}

/* Few trips, but each takes several lines. */
KEPT static void cube(void)
{
    long n = side / 11, plane = n * n - 4;
    for (long j = n; j < plane - n; j++)
        for (long k = 1; k < n - 1; k++)
            a[k * plane + j] = b[k * plane + j - n] + b[k * plane + j + n]; // cube
}

KEPT static void sieve(void)
{
    char *marks = (char *)a;
    for (long step = 67, n = 8L * SIDE * side; step < 400; step += 2)
        for (long i = step; i < n; i += step)
            marks[i] = 0;
}

KEPT static void kahan(void)
{
    double sum = 0, lost = 0;
    for (long i = 0, n = 32L * small; i < n; i++) {
        double term = a[i] - lost, next = sum + term;
        lost = (next - sum) - term;
        sum = next;
    }
    sink = sum;
}

KEPT static void echo(void)
{
    for (long i = 3, n = 32L * small; i < n; i++)
        a[i] = 0.5 * a[i - 3] + b[i];
}

KEPT static void cosines(void)
{
    for (long i = 0, n = 32L * small; i < n; i++)
        a[i] = sin(b[i] + (double)i + 1);
}

KEPT static void masses(void)
{
    for (int i = 0; i < PARTICLES; i++)
        particles[i].mass += 1; // masses
}

KEPT static void transpose(void)
{
    long n = side, tile = side / SIDE * TILE;
    for (long row = 0; row < n; row += tile)
        for (long column = 0; column < n; column += tile)
            for (long i = row; i < row + tile; i++)
                for (long j = column; j < column + tile && j < n; j++)
                    a[i * n + j] = b[j * n + i];
}

__attribute__((always_inline)) static inline void update(double *restrict to,
                                                         const double *restrict from, long n)
{
    for (long i = 0; i < n; i++)       // update loop
        to[i] = to[i] * 0.5 + from[i]; // update
}

KEPT static void in_cache(void)
{
    for (int again = 0; again < 100; again++)
        update(a, b, small);
}

KEPT static void in_memory(void)
{
    update(a, b, LARGE);
}

KEPT static void dot(void)
{
    double sum = 0;
    for (long i = 0, n = 32L * small; i < n; i++)
        sum += a[i] * b[i]; // dot
    sink = sum;
}

KEPT static void smooth(void)
{
    for (long i = 1, n = 32L * small; i < n; i++)
        a[i] = 0.5 * a[i - 1] + b[i];
}

KEPT static void sines(void)
{
    for (long i = 0, n = 32L * small; i < n; i++) // sines loop
        a[i] = sin(b[i] + (double)i);
}

KEPT static void decay(void)
{
    for (int i = 0; i < SMALL; i++)
        tiny[i] = 1e-40F;
    for (int again = 0; again < 100; again++)
        for (int i = 0, n = small; i < n; i++)
            tiny[i] = tiny[i] * 0.999F / 0.999F; // decay
}

/* Small integers in vector registers look like denormals. */
KEPT static void convert(void)
{
    static int numbers[SMALL];
    for (int again = 0; again < 100; again++)
        for (int i = 0, n = small; i < n; i++) {
            numbers[i] = (numbers[i] + i) & 1023;
            a[i] = numbers[i] * 0.5 + 1;
        }
}

static _Thread_local int slot;

KEPT static void count(void)
{
    volatile long *own = &counts[slot];
    for (int i = 0; i < 100000; i++)
        __atomic_fetch_add(own, 1, __ATOMIC_RELAXED); // count
}

static void (*chosen)(void);

static void *repeat(void *number)
{
    slot = number ? *(int *)number : 0;
    const char *repeats = getenv("BENCH_REPEATS");
    double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + 0.6;
    for (long i = 0;
         repeats ? i < strtol(repeats, NULL, 10) : seconds_on(CLOCK_THREAD_CPUTIME_ID) < end; i++)
        chosen();
    return NULL;
}

static int count_in_threads(int distance, bool at_once)
{
    pthread_t other;
    if (!at_once)
        repeat(NULL);
    if (pthread_create(&other, NULL, repeat, &distance) != 0)
        return 1;
    if (at_once)
        repeat(NULL);
    return pthread_join(other, NULL);
}

int main(int words_given, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"columns", columns},     {"rows", rows},
                 {"pointers", pointers},   {"cube", cube},
                 {"sieve", sieve},         {"kahan", kahan},
                 {"echo", echo},           {"cosines", cosines},
                 {"multiply", multiply},   {"masses", masses},
                 {"transpose", transpose}, {"in_cache", in_cache},
                 {"in_memory", in_memory}, {"dot", dot},
                 {"smooth", smooth},       {"sines", sines},
                 {"decay", decay},         {"convert", convert},
                 {"count", count},         {"count_as_one", count},
                 {"count_in_turn", count}};
    for (size_t i = 0; words_given > 1 && i < sizeof cases / sizeof *cases; i++)
        chosen = strcmp(words[1], cases[i].name) == 0 ? cases[i].run : chosen;
    if (!chosen)
        return 2;
    bool is_cured = words_given > 2;
    size_t length = chosen == in_memory ? LARGE : SIDE * SIDE;
    a = calloc(length, sizeof *a);
    b = malloc(length * sizeof *b);
    for (size_t i = 0; i < length; i++)
        a[i] = b[i] = 1;
    sink = 1e-310;
    sink = sink * 0.5; /* The sticky flag alone proves nothing about a later loop. */
#ifdef __x86_64__
    if (is_cured)
        _mm_setcsr(_mm_getcsr() | 0x8040);
#endif
    if (chosen == count)
        return count_in_threads(strcmp(words[1], "count_as_one") == 0 ? 0
                                : is_cured                            ? 32
                                                                      : 1,
                                strcmp(words[1], "count_in_turn") != 0);
    repeat(NULL);
#ifdef __x86_64__
    return !(_mm_getcsr() & _MM_EXCEPT_DENORM); /* heddle must leave the flag as it was. */
#endif
}
