/* Thirty loops, of which compilers vectorise some. Each is on one line, and runs for the seconds in
 * the argument. */
#include "support/work.h"

#include <math.h>
#include <stdlib.h>

#define SIZE 1024
#define EACH for (int i = 1; i < n; i++)
// NOLINTBEGIN(bugprone-macro-parentheses)
#define KERNEL(name, loop)         \
    KEPT static double name(int n) \
    {                              \
        double t = 0;              \
        int m = 0;                 \
        loop return t + m;         \
    }
// NOLINTEND(bugprone-macro-parentheses)

double a[SIZE], b[2 * SIZE], c[SIZE + 1];
float x[SIZE], y[SIZE];
int k[SIZE], order[SIZE + 1];

KEPT static double opaque(double value)
{
    __asm__ volatile("" ::: "memory");
    return value;
}

// clang-format off
// NOLINTBEGIN
KERNEL(add, EACH a[i] = b[i] + c[i];)
KERNEL(axpy, EACH a[i] += 1e-9 * b[i];)
KERNEL(triad, EACH a[i] = b[i] + 3 * c[i];)
KERNEL(scale, EACH a[i] = 1.5 * b[i];)
KERNEL(divide, EACH a[i] = b[i] / c[i];)
KERNEL(root, EACH a[i] = sqrt(b[i]);)
KERNEL(polynomial, EACH a[i] = ((2 * b[i] + 3) * b[i] + 5) * b[i] + 7;)
KERNEL(stencil, EACH a[i] = 0.25 * (b[i - 1] + b[i + 1]) + 0.5 * b[i];)
KERNEL(singles, EACH x[i] = y[i] * y[i] + 2;)
KERNEL(widen, EACH a[i] = 2 * (double)y[i] + b[i];)
KERNEL(sum, EACH t += b[i];)
KERNEL(dot, EACH t += b[i] * c[i];)
KERNEL(largest, EACH t = b[i] > t ? b[i] : t;)
KERNEL(clamp, EACH a[i] = b[i] < c[i] ? b[i] : c[i];)
KERNEL(masked, EACH if (b[i] > 1) a[i] = b[i] * c[i];)
KERNEL(prefix, EACH a[i] = a[i - 1] + b[i];)
KERNEL(filter, EACH a[i] = 0.5 * a[i - 1] + b[i];)
KERNEL(horner, EACH t = t * 0.5 + b[i];)
KERNEL(gather, EACH a[i] = 2 * b[order[i]] + c[i];)
KERNEL(scatter, EACH a[order[i]] += 1e-9 * b[i];)
KERNEL(every_other, EACH a[i] = b[2 * i] * b[2 * i + 1];)
KERNEL(backwards, EACH a[i] = 2 * b[n - i] + 1;)
KERNEL(search, EACH if (b[i] * c[i] < 0) return 1;)
KERNEL(calls, EACH a[i] = 2 * opaque(b[i]);)
KERNEL(integers, EACH k[i] = order[i] + 7 * order[i + 1];)
KERNEL(integer_sum, EACH m += order[i] & 5;)
KERNEL(chase, EACH m = order[m];)
KERNEL(histogram, EACH k[order[i] & 63]++;)
KERNEL(ramp, EACH a[i] = 0.5 * i + b[i];)
KERNEL(distance, EACH a[i] = (b[i] - c[i]) * (b[i] - c[i]) + c[i + 1] * c[i + 1];)
// NOLINTEND
// clang-format on

int main(int count, char **words)
{
    static double (*const kernels[])(int) = {
        add,      axpy,        triad,  scale,     divide,      root,      polynomial, stencil,
        singles,  widen,       sum,    dot,       largest,     clamp,     masked,     prefix,
        filter,   horner,      gather, scatter,   every_other, backwards, search,     calls,
        integers, integer_sum, chase,  histogram, ramp,        distance};
    for (int i = 0; i < SIZE; i++) {
        b[i] = b[i + SIZE] = c[i] = y[i] = (float)(1 + i % 7);
        order[i] = i * 37 % SIZE;
    }
    volatile int size = SIZE;
    for (size_t i = 0; count > 1 && i < sizeof kernels / sizeof *kernels; i++) {
        double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + strtod(words[1], NULL);
        while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < end) {
            for (int again = 0; again < 100; again++)
                kernels[i](size);
        }
    }
}
