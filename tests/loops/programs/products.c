/* Four fifths of the calls of dgemm are below large(). It runs for the seconds in the first
 * argument, and for at least as many rounds as any second one says. */
#include "support/work.h"

#include <stdio.h>
#include <stdlib.h>

#define SIDE 200

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *);

static double a[SIDE * SIDE], c[SIDE * SIDE];

/* Returns the processor time that it took. */
KEPT static double multiply(void)
{
    const int side = SIDE;
    const double one = 1, zero = 0;
    double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    dgemm_("N", "N", &side, &side, &side, &one, a, &side, a, &side, &zero, c, &side);
    return seconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
}

KEPT static double large(void)
{
    double seconds = 0;
    for (int i = 0; i < 16; i++)
        seconds += multiply();
    return seconds;
}

KEPT static double small(void)
{
    double seconds = 0;
    for (int i = 0; i < 4; i++)
        seconds += multiply();
    return seconds;
}

int main(int count, char **words)
{
    for (int i = 0; i < SIDE * SIDE; i++)
        a[i] = 1 + i % 3;
    double in_large = 0, in_small = 0;
    long rounds = count > 2 ? strtol(words[2], NULL, 10) : 0;
    while (rounds-- > 0 || (count > 1 && in_large + in_small < strtod(words[1], NULL))) {
        in_large += large();
        in_small += small();
    }
    printf("%f\n", in_large / (in_large + in_small));
}
